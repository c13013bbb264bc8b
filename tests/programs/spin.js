// Keeps a JIT compiler's code busy for a moment.
function hotInner(seed) {
  let state = seed;
  for (let i = 0; i < 100000; i++) state = (Math.imul(state, 31) + i) | 0;
  return state;
}

function hotOuter() {
  let state = 0;
  for (const end = Date.now() + 500; Date.now() < end; ) state = hotInner(state);
  return state;
}

hotOuter();
