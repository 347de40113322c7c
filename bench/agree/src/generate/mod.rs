//! Makes compute shaders from a seed. Each ends, and has no race and no undefined behaviour.
//!
//! Vulkan lets floats be fused, reordered and rounded in more than one way. So every float that flows on is
//! *tame*: a multiple of 1/4 from -4 to 4, of which even `float16_t` holds sums of four products exactly.
//! What is inexact goes straight to a buffer, and is compared within a tolerance.

mod expression;
mod holes;
mod interface;
mod rows;
mod statement;

use fastrand::Rng;

use crate::program::Program;
use crate::types::{self, Scalar, Type};

/// What an expression may contain. Each mode allows all that those before it do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mode {
    /// What glslang, too, takes as a constant expression.
    Constant,
    /// Any built-in function of constants.
    Folded,
    /// What is the same for a whole workgroup.
    Uniform,
    Varying,
    /// Side effects, where GLSL defines their order.
    Effects,
}

#[derive(Clone)]
struct Variable {
    /// A name, or the invocation's own element of an array.
    name: String,
    ty: Type,
    /// The least mode that reads it.
    mode: Mode,
    is_writable: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    result: Type,
    /// Each with its qualifier.
    parameters: Vec<(&'static str, Type)>,
    /// The least mode that calls it.
    mode: Mode,
    is_overloaded: bool,
}

struct Generator {
    random: Rng,
    /// A program keeps to a few types, so that its expressions find variables to use.
    scalars: Vec<Scalar>,
    types: Vec<Type>,
    /// Those in scope.
    variables: Vec<Variable>,
    functions: Vec<Function>,
    /// The matrix types whose `tamed` is called.
    tamed: Vec<Type>,
    /// The tolerance of each inexact result.
    tolerances: Vec<f64>,
    names: usize,
    uses_subgroups: bool,
    suits_hlsl: bool,
    /// The type of an element of `cells`, in a program that has shared memory and barriers.
    cell: Option<Type>,
}

/// Every third program suits HLSL.
pub fn generate(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    let mut generator = Generator {
        uses_subgroups: random.u32(..4) == 0,
        suits_hlsl: seed.is_multiple_of(3),
        random,
        scalars: vec![Scalar::U32, Scalar::I32],
        types: Vec::new(),
        variables: Vec::new(),
        functions: Vec::new(),
        tamed: Vec::new(),
        tolerances: Vec::new(),
        names: 0,
        cell: None,
    };
    for pool in [types::ALL, types::NUMBERS, types::FLOATS] {
        let scalar = generator.any_scalar_of(pool);
        generator.scalars.push(scalar);
    }
    generator.program(seed)
}

impl Generator {
    fn one_in(&mut self, chances: usize) -> bool {
        self.random.usize(..chances) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    /// One of the program's scalars that is `allowed`, or else any that is.
    fn scalar_of(&mut self, allowed: &[Scalar]) -> Scalar {
        let own = self
            .scalars
            .iter()
            .copied()
            .filter(|scalar| allowed.contains(scalar));
        self.random
            .choice(own.collect::<Vec<_>>())
            .unwrap_or_else(|| self.any_scalar_of(allowed))
    }

    fn any_scalar_of(&mut self, allowed: &[Scalar]) -> Scalar {
        let mut pool = allowed.to_vec();
        if self.suits_hlsl {
            pool.retain(|scalar| scalar.bytes() > 1);
        }
        self.pick(&pool)
    }

    fn any_type(&mut self) -> Type {
        self.types[self.random.usize(..self.types.len())].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn declare(&mut self, name: &str, ty: &Type, mode: Mode, is_writable: bool) {
        self.variables.retain(|hidden| hidden.name != name);
        self.variables.push(Variable {
            name: name.into(),
            ty: ty.clone(),
            mode,
            is_writable,
        });
    }
}
