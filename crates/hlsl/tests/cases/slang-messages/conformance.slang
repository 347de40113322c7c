// options: slang
interface ICounter {
    int next();
    int step() { return 1; }
}

struct Lacking : ICounter {} // error
struct Mutating : ICounter {
    int count;
    [mutating] int next() { return count++; } // error
}
struct Unmarked : ICounter {
    int next() { return 0; }
    int step() { return 2; } // error
    override int other() { return 0; } // error
}
interface IPartial {
    property int value {
        get { return 1; } // error
        set;
    }
}
// ---- result
7: error[type-mismatch]: `Lacking` does not conform to `ICounter`: it lacks `next`
  3: the requirement
10: error[type-mismatch]: this `next` does not fit, so `Mutating` does not conform to `ICounter`
  8: the conformance
  3: the requirement
14: error[declaration]: `step` replaces a default, and so must be marked `override`
  4: the default
15: error[declaration]: this is marked `override`, but no interface of its type has a default for it
19: error[declaration]: an interface must give a default for all accessors, or for none
