#version 460
// options: preprocess
#include "once.h"
#include <once.h>
#include "outer.h"
last
// ---- file once.h
#pragma once
once
// ---- file outer.h
#include "once.h"
outer __LINE__
// ---- result
#version 460
#extension GL_GOOGLE_cpp_style_line_directive : enable
#line 1 "once.h"
#pragma once
once
#line 4 "includes.comp"
#line 1 "outer.h"
outer 2
#line 6 "includes.comp"
last
