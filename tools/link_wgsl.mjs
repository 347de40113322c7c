// Has Dawn make a render pipeline of each pair of WGSL shaders, and prints its error, or an empty string, as a line of JSON.
// Standard input is a JSON list of {vertex, fragment, attributes, targets}, the last two as WebGPU describes them.
import fs from 'node:fs';

const { create, globals } = await import(`${process.argv[2]}/node_modules/webgpu/index.js`);
Object.assign(globalThis, globals);
const gpu = create(['backend=vulkan', 'enable-dawn-features=allow_unsafe_apis']);
const adapter = await gpu.requestAdapter();
const limits = ['maxColorAttachmentBytesPerSample', 'maxSampledTexturesPerShaderStage', 'maxSamplersPerShaderStage'];
const device = await adapter.requestDevice({
  requiredFeatures: [...adapter.features],
  requiredLimits: Object.fromEntries([...limits, 'maxImmediateSize'].map((name) => [name, adapter.limits[name]])),
});

for (const { vertex, fragment, attributes, targets } of JSON.parse(fs.readFileSync(0, 'utf8'))) {
  device.pushErrorScope('validation');
  device.createRenderPipeline({
    layout: 'auto',
    vertex: { module: device.createShaderModule({ code: vertex }), buffers: [{ arrayStride: 16, attributes }] },
    fragment: { module: device.createShaderModule({ code: fragment }), targets },
    depthStencil: { format: 'depth32float', depthWriteEnabled: true, depthCompare: 'less' },
  });
  console.log(JSON.stringify((await device.popErrorScope())?.message ?? ''));
}
process.exit(0);
