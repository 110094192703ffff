//! Reads attributes.

use super::reader::Reader;
use super::record::Record;
use crate::codes::{self, attribute, block};
use crate::{AttributeFlags, AttributeGroup, AttributeTarget, Result};

impl Reader<'_> {
    pub(super) fn attribute_groups(&mut self) -> Result<()> {
        self.records(block::ATTRIBUTE_GROUPS, |this, code, record| {
            if code == attribute::GROUP {
                this.attribute_groups.insert(record.next()?, group(record)?);
            }
            Ok(())
        })
    }

    pub(super) fn attribute_lists(&mut self) -> Result<()> {
        self.records(block::ATTRIBUTE_LISTS, |this, code, record| {
            record.require(code == attribute::LIST, "a list of attributes has an unknown form")?;
            let mut groups = Vec::new();
            while let Some(number) = record.optional() {
                let group = this.attribute_groups.get(&number).cloned();
                let group = record.some(group, "a group of attributes is not defined")?;
                this.spend(
                    group.strings.iter().map(|(key, value)| 1 + key.len() + value.len()).sum(),
                )?;
                if group != (AttributeGroup { target: group.target, ..AttributeGroup::default() }) {
                    groups.push(group);
                }
            }
            this.attributes.push(this.module.attributes.intern(&groups));
            Ok(())
        })
    }
}

/// Drops the attributes that mean nothing to a shader.
fn group(record: &mut Record) -> Result<AttributeGroup> {
    let target = match record.u32()? {
        0 => AttributeTarget::Result,
        target if u64::from(target) == codes::FUNCTION_ATTRIBUTES => AttributeTarget::Function,
        parameter => AttributeTarget::Parameter(parameter - 1),
    };
    let mut group = AttributeGroup { target, ..AttributeGroup::default() };
    while !record.rest.is_empty() {
        match record.u32()? {
            attribute::FORM_FLAG => {
                group.flags |= AttributeFlags::from_bits_truncate(
                    1u64.checked_shl(record.u32()?).unwrap_or(0),
                );
            }
            attribute::FORM_INTEGER => match (record.u32()?, record.next()?) {
                (attribute::ALIGN, bytes) => group.align = bytes,
                (attribute::DEREFERENCEABLE, bytes) => group.dereferenceable = bytes,
                _ => {}
            },
            attribute::FORM_KEY => group.strings.push((record.terminated_name()?, "".into())),
            attribute::FORM_KEY_VALUE => {
                group.strings.push((record.terminated_name()?, record.terminated_name()?))
            }
            _ => return Err(record.error("an attribute has an unknown form")),
        }
    }
    Ok(group)
}
