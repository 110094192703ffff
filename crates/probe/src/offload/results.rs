//! What a pipeline left in its buffers, and whether that is what the test states.

use std::collections::HashMap;
use std::fmt::Write;

use super::format::Format;
use super::pipeline::{Denormals, Expectation, Pipeline, Rule};
use crate::Result;

/// By the names of the buffers. Each has an entry for every element of its array.
#[derive(Default)]
pub struct Memory {
    pub bytes: HashMap<String, Vec<Vec<u8>>>,
    pub counters: HashMap<String, Vec<u32>>,
}

impl Memory {
    pub fn new(pipeline: &Pipeline) -> Result<Memory> {
        let bytes = pipeline.buffers.iter().map(|it| Ok((it.name.clone(), it.contents()?)));
        Ok(Memory { bytes: bytes.collect::<Result<_>>()?, counters: HashMap::new() })
    }

    pub fn get(&self, name: &str) -> Result<&[Vec<u8>]> {
        self.bytes
            .get(name)
            .map(Vec::as_slice)
            .ok_or_else(|| format!("there is no buffer `{name}`"))
    }

    pub fn check(&self, pipeline: &Pipeline) -> Result {
        for expectation in &pipeline.results {
            let Expectation { result, actual, expected, .. } = expectation;
            let format = pipeline.buffer(expected)?.format;
            let (actual, expected) = (self.get(actual)?.concat(), self.get(expected)?.concat());
            if actual.len() != expected.len() {
                return Err(format!(
                    "{result}: got {} bytes, expected {}",
                    actual.len(),
                    expected.len()
                ));
            }
            let pairs = format.decode(&actual).zip(format.decode(&expected)).enumerate();
            let wrong =
                pairs.filter(|&(_, (got, wanted))| !expectation.allows(format, got, wanted));
            let wrong = Vec::from_iter(wrong.take(4).map(|(at, (got, wanted))| {
                format!("[{at}] got {}, expected {}", format.spell(got), format.spell(wanted))
            }));
            if !wrong.is_empty() {
                return Err(format!("{result}: {}", wrong.join("; ")));
            }
        }
        Ok(())
    }

    /// The buffers, as LLVM's offloader prints them.
    pub fn print(&self, pipeline: &Pipeline) -> String {
        let mut text = String::from("Buffers:\n");
        for buffer in &pipeline.buffers {
            let format = buffer.format;
            _ = writeln!(text, "  - Name: {}\n    Format: {format:?}", buffer.name);
            for (key, value, default) in [
                ("Channels", buffer.channels, 1),
                ("Stride", buffer.stride, 0),
                ("ArraySize", buffer.array_size, 1),
            ] {
                if value != default {
                    _ = writeln!(text, "    {key}: {value}");
                }
            }
            _ = match self.counters.get(&buffer.name).map(Vec::as_slice) {
                Some([count]) => writeln!(text, "    Counter: {count}"),
                Some(counts) => {
                    writeln!(text, "    Counters: {}", list(counts.iter().map(u32::to_string)))
                }
                None => Ok(()),
            };
            let rows = Vec::from_iter(
                self.bytes[&buffer.name]
                    .iter()
                    .map(|bytes| list(format.decode(bytes).map(|it| format.spell(it)))),
            );
            _ = match &rows[..] {
                [only] => writeln!(text, "    Data: {only}"),
                rows => writeln!(text, "    Data:\n      - {}", rows.join("\n      - ")),
            };
            let size = &buffer.output_props;
            _ = writeln!(
                text,
                "    OutputProps:\n      Height: {}\n      Width: {}",
                size.height, size.width
            );
        }
        text
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[ {} ]", Vec::from_iter(items).join(", "))
}

impl Expectation {
    fn allows(&self, format: Format, got: u64, wanted: u64) -> bool {
        if self.rule == Rule::BufferExact {
            return got == wanted;
        }
        let [actual, expected] = [got, wanted].map(|bits| format.number(bits));
        if actual == expected || actual.is_nan() || expected.is_nan() {
            return actual == expected || actual.is_nan() && expected.is_nan();
        }
        let is_denormal = match format.bytes() {
            4 => (expected as f32).is_subnormal(),
            _ => expected.is_subnormal(),
        };
        let is_flushed = is_denormal
            && actual == 0.0
            && actual.is_sign_negative() == expected.is_sign_negative();
        let (distance, sign) = ((actual - expected).abs(), 1 << (8 * format.bytes() - 1));
        let rank = |bits: u64| {
            if bits & sign == 0 { i128::from(bits) } else { -1 - i128::from(bits ^ sign) }
        };
        match self.rule {
            _ if is_flushed && self.denorm_mode == Denormals::Any => true,
            Rule::BufferFloatEpsilon => distance < self.epsilon,
            _ if self.zero_tolerance > 0.0
                && actual.abs().min(expected.abs()) <= self.zero_tolerance =>
            {
                distance <= self.zero_tolerance
            }
            _ => rank(got).abs_diff(rank(wanted)) <= self.ulps.into(),
        }
    }
}

#[test]
fn each_rule_has_its_own_tolerance() {
    let allows = |rule, got: f32, wanted: f32| {
        let expectation = Expectation { rule, ulps: 1, epsilon: 0.5, ..Default::default() };
        expectation.allows(Format::Float32, got.to_bits().into(), wanted.to_bits().into())
    };
    assert!(!allows(Rule::BufferExact, 0.0, -0.0));
    assert!(allows(Rule::BufferFloatULP, 1f32.next_up(), 1.0));
    assert!(!allows(Rule::BufferFloatULP, 1f32.next_up().next_up(), 1.0));
    assert!(allows(Rule::BufferFloatULP, 0.0, 1e-40));
    assert!(allows(Rule::BufferFloatEpsilon, 1.25, 1.0));
    assert!(!allows(Rule::BufferFloatEpsilon, 1.5, 1.0));
    assert!(!allows(Rule::BufferFloatEpsilon, f32::NAN, 1.0));
}
