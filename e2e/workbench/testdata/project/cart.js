function price(item) {
  const cents = item.cents * item.count;
  return cents;
}

exports.total = function total(items) {
  let sum = 0;
  for (const item of items) {
    sum += price(item);
  }
  return sum;
};
