#version 450
layout(location = 2) flat in ivec2 cell;
layout(location = 0) out vec4 color;
layout(binding = 3) uniform sampler2DArrayShadow shadows[2];
void main() { color = vec4(texture(shadows[1], vec4(cell, gl_FragCoord.xy))); }
// ---- result
{
  "entry_points": [
    {
      "name": "main",
      "stage": "fragment",
      "modes": [
        {
          "name": "OriginUpperLeft",
          "operands": []
        }
      ],
      "inputs": [
        {
          "name": "cell",
          "used": true,
          "location": 2,
          "flat": true,
          "type": "ivec2"
        },
        {
          "name": "gl_FragCoord",
          "used": true,
          "built_in": "FragCoord",
          "type": "vec4"
        }
      ],
      "outputs": [
        {
          "name": "color",
          "used": true,
          "location": 0,
          "type": "vec4"
        }
      ]
    }
  ],
  "resources": [
    {
      "name": "shadows",
      "kind": "combined_image_sampler",
      "used": true,
      "set": 0,
      "binding": 3,
      "type": "sampled_image",
      "array": [
        {
          "length": 2
        }
      ],
      "image": {
        "dimension": "2D",
        "arrayed": true,
        "multisampled": false,
        "depth": true,
        "texel": "float",
        "format": "Unknown"
      },
      "slots": {
        "hlsl": {
          "range": "t",
          "space": 0,
          "index": 3,
          "sampler": {
            "range": "s",
            "space": 0,
            "index": 3
          }
        },
        "hlsl_5_0": {
          "range": "t",
          "space": 0,
          "index": 3,
          "sampler": {
            "range": "s",
            "space": 0,
            "index": 3
          }
        },
        "msl": {
          "range": "texture",
          "space": 0,
          "index": 0,
          "sampler": {
            "range": "sampler",
            "space": 0,
            "index": 0
          }
        },
        "opengl": {
          "range": "texture",
          "space": 0,
          "index": 3
        },
        "wgsl": {
          "range": "binding",
          "space": 0,
          "index": 288,
          "sampler": {
            "range": "binding",
            "space": 0,
            "index": 788
          }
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
      "index": 0
    }
  },
  "specialization_constants": [],
  "requirements": {
    "spirv": "1.0",
    "capabilities": [
      "Shader"
    ],
    "extensions": []
  }
}
