export const Limit = 10;

/** AddNumbers gives the sum of two numbers. */
export function AddNumbers(a: number, b: number): number {
  return a + b;
}
