// options: slang
import shapes;

struct Hidden {}
public struct Box<T> {}
public void leak(Box<Hidden> box) {} // error

void use(Square square) {
    float visible = square.area() + unit();
    helper(); // error
    square.secret = 2; // error
}
// ---- result
6: error[declaration]: `leak` is public, but `Hidden` is not
10: error[undeclared]: `helper` is internal to its module, or in one that is not imported here
  10: it is declared here
11: error[undeclared]: `secret` is internal to its module, or in one that is not imported here
  7: it is declared here
