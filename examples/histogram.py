"""A wgpu program whose shader has a data race, for `glisten vulkan --sanitize -- python histogram.py`."""

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

SHADER = """@group(0) @binding(0) var<storage, read_write> totals: array<u32>;
@compute @workgroup_size(64)
fn main() {
    totals[0] += 1u;
}"""

# The first flag makes wgpu read its variables, and the second gives the SPIR-V its source lines.
set_instance_extras(backends=["Vulkan"], flags=["WithEnv", "Debug"])
device = wgpu.gpu.request_adapter_sync().request_device_sync()
module = device.create_shader_module(label="sum.wgsl", code=SHADER)
pipeline = device.create_compute_pipeline(label="histogram", layout="auto", compute={"module": module})
bins = device.create_buffer(label="bins", size=4, usage="STORAGE|COPY_SRC")
entries = [{"binding": 0, "resource": {"buffer": bins}}]
group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

encoder = device.create_command_encoder()
work = encoder.begin_compute_pass()
work.set_pipeline(pipeline)
work.set_bind_group(0, group)
work.dispatch_workgroups(1)
work.end()
device.queue.submit([encoder.finish()])
print(device.queue.read_buffer(bins).cast("I")[0], "of 64")
