// For: RayDesc BuiltInTriangleIntersectionAttributes

// The compiler knows the order of these fields.
struct RayDesc { float3 Origin; float TMin; float3 Direction; float TMax; }
struct BuiltInTriangleIntersectionAttributes { float2 barycentrics; }
