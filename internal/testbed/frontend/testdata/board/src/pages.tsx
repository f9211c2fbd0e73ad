import { useState } from "react";

interface Order {
  id: number;
  lines: { sku: string; price?: number }[];
}

const order: Order = { id: 7, lines: [{ sku: "tea", price: 3 }, { sku: "jam" }] };

function totalOf({ lines }: Order): number {
  let total = 0;
  for (const line of lines) {
    if (line.price === undefined) {
      throw new Error(`No price for ${line.sku}`);
    }
    total += line.price;
  }
  return total;
}

export function Checkout() {
  const [total, setTotal] = useState(0);
  function pay() {
    console.log({ order });
    setTotal(totalOf(order));
  }
  return <button onClick={pay}>Pay{total > 0 && ` ${total}`}</button>;
}

function rankCustomers(count: number): number {
  let best = 1;
  for (let i = 0; i < count; i++) best = (best * 31 + i) % 1000003;
  return best;
}

export function Report() {
  const [best] = useState(() => (location.search.includes("slow") ? rankCustomers(4e7) : 0));
  return <p>Best customer: {best}</p>;
}
