struct Shape {
  virtual int Area() = 0;
};

struct Square : Shape {
  int Area() override {
    return 4;
  }
};

struct Circle : Shape {
  int Area() override {
    return 3;
  }
};

struct Field {
  int Area();
};
