//! What a format says of its texels, and their values on the host.

use glisten_ir::expand::Term;
use glisten_ir::{Class, Evaluator, Number, Scalar};

use super::channel::{Channel, Encoding};
use super::compressed::Compression;
use super::formats::{Format, ROWS, Row};

impl Format {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Without `VK_FORMAT_`, such as `B8G8R8A8_UNORM`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// Finds an uncompressed format.
    pub fn from_name(name: &str) -> Option<Format> {
        Format::ALL
            .iter()
            .copied()
            .find(|format| format.name() == name && !format.is_compressed())
    }

    /// From GLSL's or SPIR-V's name for the format of a storage image, such as `rgba8_snorm` or `Rg16f`.
    pub fn from_layout(name: &str) -> Option<Format> {
        let name = name.to_uppercase().replace('_', "");
        let (letters, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let (bits, suffix) = rest.split_at(
            rest.find(|c: char| !c.is_ascii_digit())
                .unwrap_or(rest.len()),
        );
        let encoding = match suffix {
            "FG11FB10F" => return Some(Format::B10G11R11_UFLOAT_PACK32),
            "A2" => return Some(Format::A2B10G10R10_UNORM_PACK32),
            "A2UI" => return Some(Format::A2B10G10R10_UINT_PACK32),
            "" => "UNORM",
            "F" => "SFLOAT",
            "I" => "SINT",
            "UI" => "UINT",
            other => other,
        };
        let channels: String = letters
            .chars()
            .map(|letter| format!("{letter}{bits}"))
            .collect();
        Format::from_name(&format!("{channels}_{encoding}"))
    }

    /// The reverse of [`Self::decode`], for a format without a shared exponent.
    pub fn encode(self, components: [f64; 4]) -> Vec<u8> {
        let stored = if self.has(Encoding::Srgb) {
            Format::from_name(&self.name().replace("SRGB", "UNORM"))
                .expect("each sRGB format has a linear twin")
        } else {
            self
        };
        let is_integer = matches!(self.channels()[0].encoding, Encoding::Uint | Encoding::Sint);
        let number = |value: f64| {
            if is_integer {
                Number::int(Scalar::I64, value.round() as i64)
            } else {
                Number::float(Scalar::F32, value)
            }
        };
        let units = stored.pack(
            &components.map(|value| Term::constant(&Evaluator, number(value))),
            Scalar::U32,
        );
        units
            .iter()
            .flat_map(|unit| (unit.part.value.bits as u32).to_le_bytes())
            .take(self.bytes() as usize)
            .collect()
    }

    pub fn channels(self) -> &'static [Channel] {
        let row = self.row();
        &row.channels[..row.channel_count]
    }

    /// Whether any channel has this encoding.
    pub fn has(self, encoding: Encoding) -> bool {
        self.channels()
            .iter()
            .any(|channel| channel.encoding == encoding)
    }

    /// Whether shaders see integers in all its channels.
    pub fn is_integer(self) -> bool {
        let is_integer =
            |channel: &Channel| matches!(channel.encoding, Encoding::Uint | Encoding::Sint);
        self.channels().iter().all(is_integer)
    }

    /// Whether a texel is one integer, rather than an array of channels.
    pub fn is_packed(self) -> bool {
        self.row().is_packed
    }

    #[inline]
    pub fn bytes(self) -> u32 {
        self.row().bytes
    }

    /// The texels, across and down, that share [`Self::bytes`].
    pub fn block_extent(self) -> [u32; 2] {
        self.compression()
            .map_or([1; 2], |compression| compression.codec.block_extent())
    }

    /// Shaders can only read such a format, and the host's conversions do not take it.
    pub fn is_compressed(self) -> bool {
        self.compression().is_some()
    }

    pub(crate) fn compression(self) -> Option<Compression> {
        self.row().compression
    }

    pub fn channel(self, name: char) -> Option<Channel> {
        self.channels()
            .iter()
            .copied()
            .find(|channel| channel.name == name)
    }

    /// The channels that a shader sees as red, green, blue and alpha.
    pub fn components(self) -> [Option<Channel>; 4] {
        let red = ['R', 'D', 'S']
            .into_iter()
            .find_map(|name| self.channel(name));
        [red, self.channel('G'), self.channel('B'), self.channel('A')]
    }

    /// What the components of a texel hold. sRGB stays as it is stored.
    pub fn decode(self, texel: &[u8]) -> [Option<f64>; 4] {
        let exponent = self
            .channel('E')
            .map(|channel| channel.raw(texel) as i32 - 24);
        self.components().map(|channel| {
            let channel @ Channel { bits, encoding, .. } = channel?;
            let raw = channel.raw(texel);
            let signed = ((raw << (64 - bits)) as i64 >> (64 - bits)) as f64;
            Some(match (encoding, exponent, Scalar::of(Class::Float, bits)) {
                (Encoding::Unorm | Encoding::Srgb, ..) => raw as f64 / channel.greatest(),
                (Encoding::Snorm, ..) => (signed / channel.greatest()).max(-1.0),
                (Encoding::Uint | Encoding::Uscaled, ..) => raw as f64,
                (Encoding::Sint | Encoding::Sscaled, ..) => signed,
                (Encoding::Float, Some(exponent), _) => raw as f64 * 2f64.powi(exponent),
                (Encoding::Float, _, Some(scalar)) => Number::new(scalar, raw).as_f64(),
                // The unsigned floats have the exponent of a half.
                (Encoding::Float, ..) => Number::new(Scalar::F16, raw << (15 - bits)).as_f64(),
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_keeps_a_texel_of_ones() {
        for &format in Format::ALL.iter().filter(|format| !format.is_compressed()) {
            assert_eq!(Format::from_name(format.name()), Some(format));
            if format.channel('E').is_none() {
                let decoded = format.decode(&format.encode([1.0; 4]));
                assert_eq!(
                    decoded,
                    format.components().map(|channel| channel.and(Some(1.0))),
                    "{format:?}"
                );
            }
        }
    }

    #[test]
    fn names_spell_out_channels() {
        let decode = |name, texel: &[u8]| Format::from_name(name).unwrap().decode(texel);
        assert_eq!(
            decode("B8G8R8_SNORM", &[0x80, 0x7f, 0]),
            [Some(0.0), Some(1.0), Some(-1.0), None]
        );
        assert_eq!(
            decode("R5G6B5_UNORM_PACK16", &[0x41, 0x18]),
            [Some(3.0 / 31.0), Some(2.0 / 63.0), Some(1.0 / 31.0), None]
        );
        assert_eq!(
            decode("B10G11R11_UFLOAT_PACK32", &0x3c0u32.to_le_bytes())[0],
            Some(1.0)
        );
        assert_eq!(
            decode("E5B9G9R9_UFLOAT_PACK32", &(25u32 << 27 | 3).to_le_bytes())[0],
            Some(6.0)
        );
        assert_eq!(
            decode("X8_D24_UNORM_PACK32", &[255, 255, 255, 0])[0],
            Some(1.0)
        );
        assert_eq!(
            ["", "R8", "Q8_UINT", "R7_UINT", "R8_SFLOAT", "float"].map(Format::from_name),
            [const { None }; 6]
        );
    }
}
