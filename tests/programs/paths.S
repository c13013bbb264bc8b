/* Code for traces that tests write by hand. It is never run. A hidden name is a place to point at. */

#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name
#define PLACE(name) .globl name; .hidden name; name:

        .text
FUNCTION(_start)
#ifdef SHIFTED /* another program, at the same address */
        jnz _start
#endif
        call outer
PLACE(started)
        syscall
END(_start)

FUNCTION(outer)
        nop
PLACE(outer_call)
        call inner
PLACE(outer_back)
        nop
        ret
END(outer)

FUNCTION(inner)
        nop
PLACE(inner_test)
        jnz inner
PLACE(inner_end)
        ret
END(inner)

FUNCTION(dispatch)
        call *%rax
PLACE(dispatch_back)
        jnz dispatch
        syscall
PLACE(dispatch_end)
        ret
END(dispatch)

FUNCTION(spins)
        nop
PLACE(spinning)
        jmp spins
END(spins)

FUNCTION(lock)
        xbegin lock_failed
PLACE(lock_taken)
        ret
PLACE(lock_failed)
        call inner
        ret
END(lock)

FUNCTION(elides)
        call lock
        nop
PLACE(elided)
        xend
        syscall
END(elides)

FUNCTION(writes)
        nop
PLACE(write)
        ptwrite %rax
        call inner
        syscall
END(writes)

FUNCTION(switches)
        mov %rdi, %rsp
        jmp *%rsi
END(switches)

FUNCTION(pushes)
        call 1f
        .ascii "abc"
1:      pop %rax
        jnz pushes
        push $pushed
        ret
PLACE(pushed)
        syscall
END(pushes)

/* Assembly without sizes: `counts` has a label within it, and `recurs` is only a label. */
FUNCTION(counts)
        nop
again:  jnz counts
        call recurs
        syscall
recurs: jz 1f
        call recurs
1:      ret

FUNCTION(labelled)
        call inner
resumes: syscall

/* The same file serves as a kernel. */
FUNCTION(_text)
FUNCTION(entry)
PLACE(patched)
        .byte 0x0f, 0x1f, 0x44, 0x00, 0x00
        call __schedule
PLACE(entry_back)
        sysretq
END(entry)

FUNCTION(__schedule)
        call __switch_to
PLACE(scheduled)
        ret
END(__schedule)

FUNCTION(__switch_to)
        nop
PLACE(switching)
        ret
END(__switch_to)

        .section .note.GNU-stack, "", @progbits
