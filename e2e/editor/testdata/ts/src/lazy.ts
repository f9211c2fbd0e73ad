export async function Later(): Promise<number> {
  const calc: any = await import("./calc");
  return calc.AddNumbers(4, 5);
}
