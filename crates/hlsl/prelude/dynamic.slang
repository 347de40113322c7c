// For: interface is as

// Every type conforms. A generic whose parameter must is made for each type that a value of an interface may have.
interface __IAny {}

To __convert<To, From : __IAny>(From value) { return value; }
bool __is<To, From : __IAny>(From value) { return value is To; }
Optional<To> __as<To, From : __IAny>(From value) { return value as To; }
