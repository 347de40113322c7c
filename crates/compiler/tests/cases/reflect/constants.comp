#version 450
layout(local_size_x_id = 3) in;
layout(constant_id = 3) const uint width = 1;
layout(constant_id = 1) const float scale = 0.5;
layout(set = 1, binding = 2) writeonly buffer Out { float values[width]; } o;
void main() { o.values[0] = scale; }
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
        3,
        null,
        null
      ],
      "modes": [],
      "inputs": [],
      "outputs": []
    }
  ],
  "resources": [
    {
      "name": "o",
      "kind": "storage_buffer",
      "used": true,
      "set": 1,
      "binding": 2,
      "writeonly": true,
      "size": 4,
      "type": "Out",
      "members": [
        {
          "name": "values",
          "offset": 0,
          "writeonly": true,
          "size": 4,
          "type": "float",
          "array": [
            {
              "length": 1,
              "length_id": 3,
              "stride": 4
            }
          ]
        }
      ],
      "slots": {
        "hlsl": {
          "range": "u",
          "space": 1,
          "index": 2
        },
        "hlsl_5_0": {
          "range": "u",
          "space": 0,
          "index": 2
        },
        "msl": {
          "range": "buffer",
          "space": 0,
          "index": 0
        },
        "opengl": {
          "range": "storage_buffer",
          "space": 0,
          "index": 2
        },
        "wgsl": {
          "range": "binding",
          "space": 1,
          "index": 2
        }
      }
    }
  ],
  "push_constants": [],
  "references": [],
  "host_buffer": {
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
      "index": 1
    }
  },
  "specialization_constants": [
    {
      "id": 1,
      "name": "scale",
      "type": "float",
      "default": 0.5
    },
    {
      "id": 3,
      "name": "width",
      "type": "uint",
      "default": 1
    }
  ],
  "requirements": {
    "spirv": "1.0",
    "capabilities": [
      "Shader"
    ],
    "extensions": []
  }
}
