//! Expands each generated row into both a named constant and a table entry.

macro_rules! instructions {
    ($($name:ident = $number:literal, $aliases:tt, [$($kind:ident $count:ident),*], $availability:ident;)*) => {
        enum Position { $($name),* }

        impl Op {
            $(pub const $name: Op = Op($number);)*

            #[inline]
            pub fn info(self) -> Option<&'static Instruction> {
                let position = match self.0 {
                    $($number => Position::$name,)*
                    _ => return None,
                };
                Some(&INSTRUCTIONS[position as usize])
            }
        }

        pub static INSTRUCTIONS: &[Instruction] = &[$(Instruction {
            op: Op::$name,
            name: stringify!($name),
            aliases: &$aliases,
            operands: &[$((Kind::$kind, Quantifier::$count)),*],
            availability: &$availability,
        }),*];
    };
}

macro_rules! kinds {
    ($($kind:ident: $category:ident {
        $($constant:ident $name:literal = $value:literal, $aliases:tt,
            [$($parameter:ident $count:ident),*], $availability:ident;)*
    })* ; $($plain:ident: $plain_category:ident [$($base:ident),*])*) => {
        /// A kind of operand.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind { $($kind,)* $($plain,)* }

        impl Kind {
            pub const fn category(self) -> Category {
                match self {
                    $(Kind::$kind => Category::$category,)*
                    $(Kind::$plain => Category::$plain_category,)*
                }
            }

            /// Sorted by value.
            pub const fn enumerants(self) -> &'static [Enumerant] {
                match self {
                    $(Kind::$kind => {
                        static ROWS: &[Enumerant] = &[$(Enumerant {
                            name: $name,
                            aliases: &$aliases,
                            value: $value,
                            parameters: &[$((Kind::$parameter, Quantifier::$count)),*],
                            availability: &$availability,
                        }),*];
                        ROWS
                    })*
                    _ => &[],
                }
            }

            /// The parts of a composite kind.
            pub const fn bases(self) -> &'static [Kind] {
                match self {
                    $(Kind::$plain => &[$(Kind::$base),*],)*
                    _ => &[],
                }
            }
        }

        $(
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $kind(pub u32);

            impl $kind {
                $(pub const $constant: $kind = $kind($value);)*

                pub fn info(self) -> Option<&'static Enumerant> {
                    Kind::$kind.enumerant(self.0)
                }
            }

            impl std::fmt::Debug for $kind {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    match self.info() {
                        Some(row) => f.write_str(row.name),
                        None => write!(f, "{}", self.0),
                    }
                }
            }
        )*
    };
}

macro_rules! extensions {
    ($($name:ident)*) => {
        /// A SPIR-V extension.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Extension { $($name),* }

        impl Extension {
            pub const ALL: &[Extension] = &[$(Extension::$name),*];

            pub fn name(self) -> &'static str {
                static NAMES: &[&str] = &[$(stringify!($name)),*];
                NAMES[self as usize]
            }

            pub fn from_name(name: &str) -> Option<Extension> {
                Self::ALL.binary_search_by_key(&name, |e| e.name()).ok().map(|index| Self::ALL[index])
            }
        }
    };
}
