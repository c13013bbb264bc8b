// Keeps a JIT compiler's code busy for a moment.
function hotInner(seed) {
  let state = seed;
  for (let i = 0; i < 100000; i++) state = (Math.imul(state, 31) + i) | 0;
  return state;
}

function microsecondsOfCpu() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

// It outweighs node's start, however slow that is and however busy the machine.
function hotOuter() {
  let state = 0;
  for (const end = 3 * microsecondsOfCpu() + 300000; microsecondsOfCpu() < end; ) state = hotInner(state);
  return state;
}

hotOuter();
