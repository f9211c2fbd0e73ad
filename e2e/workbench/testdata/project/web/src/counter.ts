// The types vanish from the served script, so only a source map gets the lines right.
interface Counter {
  count: number;
  step: number;
}

type Change = (counter: Counter) => number;

const counter: Counter = { count: 0, step: 5 };

const add: Change = (state) => {
  const next: number = state.count + state.step;
  state.count = next;
  return next;
};

document.querySelector('#add')!.addEventListener('click', () => {
  document.querySelector('#count')!.textContent = `count ${add(counter)}`;
  console.log('added', counter.count);
});
