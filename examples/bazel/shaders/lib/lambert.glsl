#include "constants.h"

float lambert(vec3 normal, vec3 light) {
    return AMBIENT + EXPOSURE * max(dot(normalize(normal), light), 0.0);
}
