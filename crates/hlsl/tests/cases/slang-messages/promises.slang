// options: slang
[require(spvShaderClockKHR)] void tick() {}
void inferred() { tick(); }
[require(spirv)] public void broken() { inferred(); } // error
[require(spirv, shaderclock)] public void kept() { inferred(); }
[require(raygen)] uint3 launch() { return DispatchRaysIndex(); }
[require(hlsl, glsl)] void impossible() {} // error

void unordered() {
    __target_switch {
    case spvDeviceGroup: return;
    case spvInt64: return; // error
    }
}
// ---- result
4: error[promise]: `broken` needs more than it declares for spirv
  4: `broken` uses `inferred` here
  3: `inferred` uses `tick` here
  2: `tick` declares its requirement here
7: error[capability]: these capabilities exclude each other
12: error[capability]: this case and an earlier one are for one target, but neither has all that the other has
