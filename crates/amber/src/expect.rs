//! Checks a buffer against what a script expects of it.

use glisten_base::Arena;

use crate::format::Datum;
use crate::script::*;

/// How many wrong values a message lists.
const SHOWN: usize = 8;
/// Too small for anything but doubles to notice.
const FLOAT_TOLERANCE: Tolerance = Tolerance::Percent(1e-6);
/// Half a step of an 8-bit channel.
const PIXEL_TOLERANCE: Tolerance = Tolerance::Absolute(0.002);

/// Says what is wrong, with expected beside actual values.
pub(crate) fn check(
    buffers: &Arena<BufferId, Buffer>,
    id: BufferId,
    expectation: &Expectation,
) -> Result<(), String> {
    let buffer = &buffers[id];
    let other = |id: &BufferId| {
        let other = &buffers[*id];
        let name = &buffer.name;
        let size = buffer.bytes.len();
        let other_size = other.bytes.len();
        if size == other_size {
            Ok(other)
        } else {
            Err(format!(
                "`{name}` has {size} bytes, but `{}` has {other_size}",
                other.name
            ))
        }
    };
    let at_most = |what: &str, distance: f64, limit: f64| {
        if distance <= limit {
            return Ok(());
        }
        Err(format!(
            "the {what} of `{}` is {distance}, over the tolerance of {limit}",
            buffer.name
        ))
    };
    match expectation {
        Expectation::Values {
            offset,
            format,
            relation,
            tolerances,
            values,
        } => {
            let bytes = buffer.bytes.get(*offset..).unwrap_or_default();
            let wrong = values.iter().enumerate().filter_map(|(index, &expected)| {
                let (at, scalar) = format.slot(index);
                let actual = format.read(bytes, index).map(Datum::from);
                let tolerance = tolerances
                    .get(index % format.slots.len())
                    .or(tolerances.first())
                    .or(scalar.is_float().then_some(&FLOAT_TOLERANCE));
                let holds = actual.is_some_and(|actual| {
                    relation.holds(actual, expected.as_held_in(scalar), tolerance)
                });
                (!holds).then(|| {
                    let actual =
                        actual.map_or("the end of the buffer".into(), |actual| actual.to_string());
                    format!(
                        "at byte {}: expected {}{expected}, found {actual}",
                        offset.saturating_add(at),
                        relation.words()
                    )
                })
            });
            summarize(buffer, "values", values.len(), wrong)
        }
        Expectation::Pixels {
            origin,
            size,
            color,
            tolerances,
        } => pixels(buffer, *origin, *size, color, tolerances),
        Expectation::SameBytes(id) => {
            let other = other(id)?;
            let pairs = || {
                numbers(buffer, &buffer.bytes)
                    .zip(numbers(buffer, &other.bytes))
                    .enumerate()
            };
            let wrong = pairs()
                .filter(|(_, (actual, expected))| actual != expected)
                .map(|(index, (actual, expected))| {
                    format!(
                        "at byte {}: expected {}, found {}",
                        buffer.format.slot(index).0,
                        Datum::from(expected),
                        Datum::from(actual)
                    )
                });
            if buffer.bytes == other.bytes {
                Ok(())
            } else {
                summarize(buffer, "values", pairs().count(), wrong)
            }
        }
        Expectation::RootMeanSquare(id, limit) => {
            let pairs = numbers(buffer, &buffer.bytes).zip(numbers(buffer, &other(id)?.bytes));
            let squares: Vec<f64> = pairs
                .map(|(a, b)| (Datum::from(a).as_f64() - Datum::from(b).as_f64()).powi(2))
                .collect();
            at_most(
                "root mean square error",
                (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt(),
                *limit,
            )
        }
        Expectation::Histogram(id, limit) => at_most(
            "histogram distance",
            histogram_distance(buffer, other(id)?),
            *limit,
        ),
    }
}

/// `bytes` read in the format of `buffer`.
fn numbers(buffer: &Buffer, bytes: &[u8]) -> impl Iterator<Item = glisten_ir::Number> {
    (0..).map_while(|index| buffer.format.read(bytes, index))
}

fn summarize(
    buffer: &Buffer,
    what: &str,
    total: usize,
    mut wrong: impl Iterator<Item = String>,
) -> Result<(), String> {
    let shown: Vec<String> = wrong.by_ref().take(SHOWN).collect();
    match shown.len() + wrong.count() {
        0 => Ok(()),
        count => Err(format!(
            "`{}` is wrong in {count} of {total} {what}\n  {}",
            buffer.name,
            shown.join("\n  ")
        )),
    }
}

impl Tolerance {
    fn allows(self, actual: f64, expected: f64) -> bool {
        let limit = match self {
            Tolerance::Absolute(limit) => limit,
            Tolerance::Percent(percent) => percent / 100.0 * expected.abs(),
        };
        (actual - expected).abs() <= limit
    }
}

impl Relation {
    fn holds(self, actual: Datum, expected: Datum, tolerance: Option<&Tolerance>) -> bool {
        let a = actual.as_f64();
        let b = expected.as_f64();
        let order = match (actual, expected) {
            (Datum::Integer(a), Datum::Integer(b)) => Some(a.cmp(&b)),
            _ => a.partial_cmp(&b),
        };
        let equal = actual == expected
            || (a.is_nan() && b.is_nan())
            || tolerance.is_some_and(|t| t.allows(a, b));
        match self {
            Relation::Equal => equal,
            Relation::NotEqual => !equal,
            Relation::Less => order.is_some_and(|order| order.is_lt()),
            Relation::LessOrEqual => order.is_some_and(|order| order.is_le()),
            Relation::Greater => order.is_some_and(|order| order.is_gt()),
            Relation::GreaterOrEqual => order.is_some_and(|order| order.is_ge()),
        }
    }

    fn words(self) -> &'static str {
        [
            "",
            "anything but ",
            "less than ",
            "at most ",
            "more than ",
            "at least ",
        ][self as usize]
    }
}

fn pixels(
    image: &Buffer,
    [left, top]: [u32; 2],
    size: [u32; 2],
    color: &[f64],
    tolerances: &[Tolerance],
) -> Result<(), String> {
    let stride = image.format.stride * image.samples.max(1) as usize;
    let (Some(format), Some([width, height, _])) = (&image.format.texel, image.extent) else {
        return Err(format!("`{}` is not an image", image.name));
    };
    let right = left.saturating_add(size[0]);
    let bottom = top.saturating_add(size[1]);
    if right > width
        || bottom > height
        || image.bytes.len() < width as usize * height as usize * stride
    {
        return Err(format!(
            "the rectangle is outside `{}`, which is {width} by {height}",
            image.name
        ));
    }
    let show = |color: &[f64]| {
        color
            .iter()
            .map(|value| format!("{:.0}", value * 255.0))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let wrong = (top..bottom)
        .flat_map(|y| (left..right).map(move |x| (x, y)))
        .filter_map(|(x, y)| {
            let texel = &image.bytes[(y as usize * width as usize + x as usize) * stride..];
            let actual = format.decode(texel);
            let tolerance = |index| {
                *tolerances
                    .get(index)
                    .or(tolerances.first())
                    .unwrap_or(&PIXEL_TOLERANCE)
            };
            let right = (0..color.len())
                .all(|i| actual[i].is_none_or(|actual| tolerance(i).allows(actual, color[i])));
            (!right).then(|| {
                let actual: Vec<f64> = actual.into_iter().take(color.len()).flatten().collect();
                format!(
                    "at {x}, {y}: expected {}, found {}",
                    show(color),
                    show(&actual)
                )
            })
        });
    summarize(image, "pixels", size[0] as usize * size[1] as usize, wrong)
}

/// The greatest distance of any byte of the element, from 0 to 1.
fn histogram_distance(a: &Buffer, b: &Buffer) -> f64 {
    let stride = a.format.stride;
    let distance = |channel: usize| {
        let mut surplus = [0i64; 256];
        for (&a, &b) in a.bytes.iter().zip(&b.bytes).skip(channel).step_by(stride) {
            surplus[usize::from(a)] += 1;
            surplus[usize::from(b)] -= 1;
        }
        let moved = surplus.iter().scan(0, |carried, count| {
            *carried += count;
            Some(carried.abs())
        });
        moved.sum::<i64>() as f64 / 256.0 / (a.bytes.len() / stride).max(1) as f64
    };
    (0..stride).map(distance).fold(0.0, f64::max)
}
