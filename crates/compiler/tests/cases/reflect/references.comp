#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { vec3 at; float weight; Node next; };
layout(push_constant) uniform P { Node first; };
void main() { first.next.weight = 1.0; }
// ---- result
{
  "entry_points": [
    {
      "name": "main",
      "stage": "compute",
      "workgroup_size": [
        1,
        1,
        1
      ],
      "workgroup_size_ids": [
        null,
        null,
        null
      ],
      "modes": [],
      "inputs": [],
      "outputs": []
    }
  ],
  "resources": [],
  "push_constants": [
    {
      "name": null,
      "kind": "push_constant",
      "used": true,
      "size": 8,
      "type": "P",
      "members": [
        {
          "name": "first",
          "offset": 0,
          "size": 8,
          "type": "pointer",
          "points_to": "Node",
          "reference": 0
        }
      ],
      "slots": {
        "hlsl": {
          "range": "b",
          "space": 0,
          "index": 0
        },
        "hlsl_5_0": {
          "range": "b",
          "space": 0,
          "index": 0
        },
        "msl": {
          "range": "buffer",
          "space": 0,
          "index": 0
        },
        "opengl": {
          "range": "uniform_buffer",
          "space": 0,
          "index": 0
        },
        "wgsl": {
          "range": "binding",
          "space": 0,
          "index": 0
        }
      }
    }
  ],
  "references": [
    {
      "name": null,
      "size": 24,
      "type": "Node",
      "members": [
        {
          "name": "at",
          "offset": 0,
          "size": 12,
          "type": "vec3"
        },
        {
          "name": "weight",
          "offset": 12,
          "size": 4,
          "type": "float"
        },
        {
          "name": "next",
          "offset": 16,
          "size": 8,
          "type": "pointer",
          "points_to": "Node",
          "reference": 0
        }
      ]
    }
  ],
  "host_buffer": {
    "hlsl": {
      "range": "b",
      "space": 0,
      "index": 1
    },
    "hlsl_5_0": {
      "range": "b",
      "space": 0,
      "index": 1
    },
    "msl": {
      "range": "buffer",
      "space": 0,
      "index": 1
    }
  },
  "specialization_constants": [],
  "requirements": {
    "spirv": "1.0",
    "capabilities": [
      "Shader",
      "PhysicalStorageBufferAddresses"
    ],
    "extensions": [
      "SPV_KHR_physical_storage_buffer"
    ]
  }
}
