/*
 * The limit on the size of one job in a report. It counts frames, timed samples and entries of
 * branch stacks. The items below take more room, so each counts as several.
 */
#pragma once

#define DEFAULT_REPORT_LIMIT 1500000

#define COST_OF_A_TRACED_FRAME 3      /* it has a row in each event of the trace */
#define COST_OF_A_TIMED_INSTRUCTION 3 /* a trace counts it in three events */
#define COST_OF_A_THINNED_STEP 12     /* a trace samples it in five events */
#define COST_OF_AN_INSTRUCTION 16     /* including its disassembly */
#define COST_OF_AN_EDGE 32            /* including its addresses */
#define COST_OF_A_TRACED_STACK 8      /* a stack that ends in a block of instructions */
