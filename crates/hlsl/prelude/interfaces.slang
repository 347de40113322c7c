// For: IComparable IRangedValue IArithmetic ILogical IInteger IFloat IDifferentiable IDefaultInitializable
// For: __BuiltinType __BuiltinArithmeticType __BuiltinSignedArithmeticType __BuiltinLogicalType __BuiltinIntegerType
// For: __BuiltinRealType __BuiltinFloatingPointType __EnumType __Float __Integer __Logical getPi
// For: IAtomicable IArithmeticAtomicable IBitAtomicable ICoopElement IFloatingPointCoopElement toFloat toInt

interface IDefaultInitializable { __init(); }

interface IComparable {
    bool equals(This other);
    bool lessThan(This other);
    bool lessThanOrEquals(This other);
}

interface IRangedValue {
    static const This maxValue;
    static const This minValue;
}

interface IArithmetic : IComparable {
    This add(This other);
    This sub(This other);
    This mul(This other);
    This div(This other);
    This mod(This other);
    This neg();
    __init(int value);
    __init(This value);
}

interface ILogical : IComparable {
    This shl(int count);
    This shr(int count);
    This bitAnd(This other);
    This bitOr(This other);
    This bitXor(This other);
    This bitNot();
    This and(This other);
    This or(This other);
    This not();
    __init(int value);
}

interface IInteger : IArithmetic, ILogical {
    int toInt();
    uint toUInt();
    int64_t toInt64();
    uint64_t toUInt64();
    __init(int64_t value);
}

// A type may say that it is differentiable, though nothing is differentiated yet.
interface IDifferentiable { associatedtype Differential = This; }

interface IFloat : IArithmetic, IDifferentiable {
    float toFloat();
    This scale<T : __BuiltinFloatingPointType>(T factor);
    __init(float value);
}

// The compiler gives these to the built-in types: the first three whatever their shape, and the others to scalars.
interface __Float : IFloat, IDefaultInitializable {}
interface __Integer : IInteger, IDefaultInitializable {}
interface __Logical : ILogical, IDefaultInitializable {}
interface __BuiltinType : IDefaultInitializable {}
interface __BuiltinArithmeticType : __BuiltinType, IArithmetic, IRangedValue {}
interface __BuiltinSignedArithmeticType : __BuiltinArithmeticType {}
interface __BuiltinLogicalType : __BuiltinType, ILogical {}
interface __BuiltinIntegerType : __BuiltinArithmeticType, __BuiltinLogicalType, IInteger {}
interface __BuiltinRealType : __BuiltinSignedArithmeticType {}
interface __BuiltinFloatingPointType : __BuiltinRealType, IFloat { static This getPi(); }
interface __EnumType : ILogical, IDefaultInitializable {}

bool operator==<T : IComparable>(T a, T b) { return a.equals(b); }
bool operator!=<T : IComparable>(T a, T b) { return !a.equals(b); }
bool operator< <T : IComparable>(T a, T b) { return a.lessThan(b); }
bool operator> <T : IComparable>(T a, T b) { return b.lessThan(a); }
bool operator<=<T : IComparable>(T a, T b) { return a.lessThanOrEquals(b); }
bool operator>=<T : IComparable>(T a, T b) { return b.lessThanOrEquals(a); }
T min<T : IComparable>(T a, T b) { return b.lessThan(a) ? b : a; }
T max<T : IComparable>(T a, T b) { return a.lessThan(b) ? b : a; }
T clamp<T : IComparable>(T value, T least, T most) { return min(max(value, least), most); }

T operator+<T : IArithmetic>(T a, T b) { return a.add(b); }
T operator-<T : IArithmetic>(T a, T b) { return a.sub(b); }
T operator*<T : IArithmetic>(T a, T b) { return a.mul(b); }
T operator/<T : IArithmetic>(T a, T b) { return a.div(b); }
T operator%<T : IArithmetic>(T a, T b) { return a.mod(b); }
T operator-<T : IArithmetic>(T a) { return a.neg(); }
T operator+<T : IArithmetic>(T a) { return a; }

T operator<< <T : ILogical>(T a, int count) { return a.shl(count); }
T operator>> <T : ILogical>(T a, int count) { return a.shr(count); }
T operator&<T : ILogical>(T a, T b) { return a.bitAnd(b); }
T operator|<T : ILogical>(T a, T b) { return a.bitOr(b); }
T operator^<T : ILogical>(T a, T b) { return a.bitXor(b); }
T operator~<T : ILogical>(T a) { return a.bitNot(); }
T operator&&<T : ILogical>(T a, T b) { return a.and(b); }
T operator||<T : ILogical>(T a, T b) { return a.or(b); }
T operator!<T : ILogical>(T a) { return a.not(); }

// Vectors and matrices are ordered by their first components.
interface __Number {}
T __leading<T>(T value) { return value; }
T __leading<T, let N : int>(vector<T, N> value) { return value[0]; }
T __leading<T, let R : int, let C : int>(matrix<T, R, C> value) { return value[0][0]; }
extension<T : __Float> T : __Number {}
extension<T : __Integer> T : __Number {}
extension<T : __Logical> T : __Number {}
extension<T : __EnumType> T : __Number {}

extension<T : __Number> T {
    bool equals(T other) { return all(this == other); }
    bool lessThan(T other) { return __leading(this) < __leading(other); }
    bool lessThanOrEquals(T other) { return __leading(this) <= __leading(other); }
    T add(T other) { return this + other; }
    T sub(T other) { return this - other; }
    T mul(T other) { return this * other; }
    T div(T other) { return this / other; }
    T mod(T other) { return this % other; }
    T neg() { return -this; }
    T shl(int count) { return T(this << count); }
    T shr(int count) { return T(this >> count); }
    T bitAnd(T other) { return this & other; }
    T bitOr(T other) { return this | other; }
    T bitXor(T other) { return this ^ other; }
    T bitNot() { return T is bool ? T(!this) : T(~this); }
    T and(T other) { return T(this && other); }
    T or(T other) { return T(this || other); }
    T not() { return T(!this); }
    int toInt() { return int(__leading(this)); }
    uint toUInt() { return uint(__leading(this)); }
    int64_t toInt64() { return int64_t(__leading(this)); }
    uint64_t toUInt64() { return uint64_t(__leading(this)); }
    float toFloat() { return float(__leading(this)); }
    T scale<U>(U factor) { return this * T(factor); }
    static T getPi() { return T(3.14159265358979323846l); }
}

interface IAtomicable {}
interface IArithmeticAtomicable : IAtomicable, IArithmetic {}
interface IBitAtomicable : IArithmeticAtomicable, IInteger {}
interface ICoopElement {}
interface IFloatingPointCoopElement : ICoopElement {}
extension<T : __BuiltinIntegerType> T : IBitAtomicable, ICoopElement {}
extension<T : __BuiltinFloatingPointType> T : IArithmeticAtomicable, IFloatingPointCoopElement {}
