// For: maxValue minValue

extension int8_t { static const int8_t maxValue = 127, minValue = -128; }
extension int16_t { static const int16_t maxValue = 32767, minValue = -32768; }
extension int { static const int maxValue = 2147483647, minValue = -2147483648; }
extension int64_t { static const int64_t maxValue = 0x7fffffffffffffffll, minValue = -0x7fffffffffffffffll - 1; }
extension uint8_t { static const uint8_t maxValue = 255, minValue = 0; }
extension uint16_t { static const uint16_t maxValue = 65535, minValue = 0; }
extension uint { static const uint maxValue = 0xffffffffu, minValue = 0; }
extension uint64_t { static const uint64_t maxValue = 0xffffffffffffffffull, minValue = 0; }
extension half { static const half maxValue = 65504.0h, minValue = -65504.0h; }
extension float { static const float maxValue = 3.40282347e38f, minValue = -3.40282347e38f; }
extension double { static const double maxValue = 1.7976931348623157e308l, minValue = -1.7976931348623157e308l; }
