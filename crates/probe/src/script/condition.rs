//! Conditions on the shader model and the driver, such as `sm>=4 & !llvmpipe | mesa<23.3`.

use ferrofx_base::Version;

use super::words::version;
use crate::Result;

use crate::device::Driver;

/// Alternatives, in one of which every term must be true. The default is never met.
#[derive(Clone, Debug, Default)]
pub struct Condition(Vec<Vec<Term>>);

#[derive(Clone, Debug)]
struct Term {
    name: String,
    test: Test,
}

#[derive(Clone, Copy, Debug)]
enum Test {
    Present,
    Absent,
    Below(Version),
    AtLeast(Version),
    Is(Version),
}

impl Condition {
    pub fn always() -> Condition {
        Condition(vec![Vec::new()])
    }

    pub fn parse(text: &str) -> Result<Condition> {
        let all_of = |terms: &str| terms.split('&').map(|term| Term::parse(term.trim())).collect();
        text.split('|').map(all_of).collect::<Result<_>>().map(Condition)
    }

    pub fn or(&mut self, other: Condition) {
        self.0.extend(other.0);
    }

    pub fn is_met(&self, model: Version, driver: &Driver) -> bool {
        self.0.iter().any(|terms| terms.iter().all(|term| term.is_met(model, driver)))
    }
}

impl Term {
    fn parse(text: &str) -> Result<Term> {
        let (name, test) = if let Some(name) = text.strip_prefix('!') {
            (name, Test::Absent)
        } else if let Some((name, bound)) = text.split_once(">=") {
            (name, Test::AtLeast(version(bound)?))
        } else if let Some((name, bound)) = text.split_once('<') {
            (name, Test::Below(version(bound)?))
        } else if let Some((name, bound)) = text.split_once('=') {
            (name, Test::Is(version(bound)?))
        } else {
            (text, Test::Present)
        };
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err(format!("`{text}` is no condition"));
        }
        Ok(Term { name: name.to_owned(), test })
    }

    fn is_met(&self, model: Version, driver: &Driver) -> bool {
        let mut facts = [("sm", model)].into_iter().chain(driver.0.iter().copied());
        let found = facts.find(|(name, _)| *name == self.name).map(|(_, version)| version);
        match self.test {
            Test::Present => found.is_some(),
            Test::Absent => found.is_none(),
            Test::Below(bound) => found.is_some_and(|version| version < bound),
            Test::AtLeast(bound) => found.is_some_and(|version| version >= bound),
            Test::Is(bound) => found == Some(bound),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn and_binds_tighter_than_or() {
        let condition = Condition::parse("sm<4 | sm>=5.1 & mesa<23.3").unwrap();
        let old_mesa = Driver(vec![("mesa", Version(22, 3))]);
        assert!(condition.is_met(Version(3, 0), &Driver::default()));
        assert!(condition.is_met(Version(5, 1), &old_mesa));
        assert!(!condition.is_met(Version(5, 0), &old_mesa));
        assert!(!condition.is_met(Version(5, 1), &Driver::default()));
    }
}
