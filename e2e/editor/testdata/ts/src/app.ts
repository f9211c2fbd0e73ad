import { AddNumbers, Limit } from "./calc";

export function Total(): number {
  return AddNumbers(Limit, 1);
}

export function Shout(word: string): string {
  return word.toUpperCase();
}
