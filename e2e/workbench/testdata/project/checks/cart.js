const assert = require('node:assert');
const { total } = require('../cart');

exports.empty = () => assert.equal(total([]), 0);
exports.discount = () => assert.equal(total([{ cents: 100, count: 10 }]), 900, 'ten should cost 900');
exports.skipTax = () => {};
