#ifndef SHAPES_H_
#define SHAPES_H_

template <typename T>
class Stack {
 public:
  Stack() = default;
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;
  ~Stack() { delete[] items_; }

  void Push(T item) {
    if (size_ == room_) Grow();
    items_[size_++] = item;
  }
  T Pop() {
    if (size_ == 0) throw size_;
    return items_[--size_];
  }
  bool empty() const { return size_ == 0; }

 private:
  void Grow() {
    room_ = 2 * room_ + 4;
    T* larger = new T[room_];
    for (int i = 0; i < size_; ++i) larger[i] = items_[i];
    delete[] items_;
    items_ = larger;
  }

  T* items_ = nullptr;
  int size_ = 0;
  int room_ = 0;
};

long Area(int sides);
long Perimeter(int sides);
extern "C" long Awkward(int n);
extern "C" unsigned Mix(unsigned seed, int rounds);

#endif  // SHAPES_H_
