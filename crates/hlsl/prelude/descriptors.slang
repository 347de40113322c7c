// For: DescriptorHandle Handle IOpaqueDescriptor ConstBufferPointer Access AddressSpace
// For: DefaultDataLayout Std140DataLayout Std430DataLayout ScalarDataLayout CDataLayout IBufferDataLayout
// For: getDescriptorFromHandle defaultGetDescriptorFromHandle

interface IOpaqueDescriptor {}

struct DescriptorHandle<T : IOpaqueDescriptor> {
    uint2 indices;

    __init(uint2 given) { indices = given; }
}

extension<T : IOpaqueDescriptor> T { typealias Handle = DescriptorHandle<T>; }
extension uint2 { __init<T : IOpaqueDescriptor>(DescriptorHandle<T> handle) { this = handle.indices; } }

interface IBufferDataLayout {}
struct DefaultDataLayout : IBufferDataLayout {}
struct Std140DataLayout : IBufferDataLayout {}
struct Std430DataLayout : IBufferDataLayout {}
struct ScalarDataLayout : IBufferDataLayout {}
struct CDataLayout : IBufferDataLayout {}

enum Access { ReadWrite, Read, Immutable }
enum AddressSpace { Device, UserPointer = Device, GroupShared }

struct ConstBufferPointer<T, let Alignment : int = 16> {
    T* address;

    T get() { return *address; }
    __subscript(int index) -> T { get { return address[index]; } }
    bool isValid() { return address != nullptr; }
    uint64_t toUInt() { return uint64_t(address); }
    static This fromUInt(uint64_t number) { return { (T*)number }; }
}

T defaultGetDescriptorFromHandle<T : IOpaqueDescriptor>(DescriptorHandle<T> handle) { return *handle; }
T getDescriptorFromHandle<T : IOpaqueDescriptor>(DescriptorHandle<T> handle) { return *handle; }
