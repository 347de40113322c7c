// options: slang
interface IValue { bool same(This other); }
interface IOther {}
struct One : IValue { bool same(This other) { return true; } }
void replace(inout IValue value) {}

void use(IValue a, IValue b, One one) {
    a.same(a);
    a.same(b); // error
    replace(one); // error
    bool test = a is IOther; // error
    let never = one as float; // error
}
// ---- result
9: error[type-mismatch]: this must have the type of the other value, but is known only to have its interface
10: error[type-mismatch]: the callee may put any `IValue` here, but this is a `One`; make the callee generic
11: error[type-mismatch]: only a type with `where optional T : IOther` can be tested for that interface
12: error[type-mismatch]: a `One` is never a `float`
