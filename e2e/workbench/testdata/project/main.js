const { total } = require('./cart');

const items = [
  { name: 'tea', cents: 250, count: 2 },
  { name: 'jam', cents: 400, count: 3, get label() { console.log('getter ran'); return 'Jam'; } },
];
console.log(`total ${total(items)}`);
process.exitCode = 3;
