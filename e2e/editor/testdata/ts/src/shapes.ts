export interface Shape {
  Area(): number;
}

export class Square implements Shape {
  Area(): number {
    return 4;
  }
}

export class Circle implements Shape {
  Area(): number {
    return 3;
  }
}
