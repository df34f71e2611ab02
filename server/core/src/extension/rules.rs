//! The replication rules that `describe().entities` declares for each kind of entity.

use std::collections::BTreeMap;

use super::shape::{Rule, entries, flag, known_keys};
use crate::fault::did_you_mean;
use crate::refusal::quoted;
use crate::value::{Text, Value};

/// The fields that make up a position.
pub const AXES: [&str; 3] = ["x", "y", "z"];

const KIND_KEYS: &[&str] = &[
    "audience",
    "always_relevant",
    "gives_sight",
    "priority",
    "precision",
    "velocity",
    "tolerance",
    "max_speed",
    "owner_leaves",
    "fields",
];
const FIELD_KEYS: &[&str] = &["audience", "precision", "writable", "priority"];
/// What every entity has besides its fields.
pub(super) const PROPERTIES: [&str; 4] = ["id", "kind", "owner", "gone"];
const PRECISIONS: (f64, f64) = (1e-6, 1e6);
const PRIORITIES: (f64, f64) = (0.01, 100.0);
const DISTANCES: (f64, f64) = (1e-6, 1e9);

static UNDECLARED_KIND: KindRules = KindRules {
    audience: Audience::Everyone,
    always_relevant: false,
    gives_sight: true,
    priority: 1.0,
    reckoning: None,
    max_speed: None,
    owner_leaves: OwnerLeaves::Remove,
    fields: BTreeMap::new(),
};
static UNDECLARED_FIELD: FieldRules = FieldRules::DEFAULT;

#[derive(Debug, Default)]
pub struct Rules {
    pub kinds: BTreeMap<Text, KindRules>,
}

#[derive(Debug)]
pub struct KindRules {
    /// Who may see such an entity at all. Never [`Audience::Once`].
    pub audience: Audience,
    /// Seen from any distance.
    pub always_relevant: bool,
    /// Whether its owner sees what is near it.
    pub gives_sight: bool,
    pub priority: f64,
    pub reckoning: Option<Reckoning>,
    /// How far in a second its owner's writes may move it.
    pub max_speed: Option<f64>,
    pub owner_leaves: OwnerLeaves,
    /// A kind's own `precision` is here, under each of [`AXES`].
    pub fields: BTreeMap<Text, FieldRules>,
}

#[derive(Debug)]
pub struct FieldRules {
    pub audience: Audience,
    /// Clients get the nearest multiple of this.
    pub precision: Option<f64>,
    /// What the owner may write. `None` if nothing.
    pub writable: Option<Rule>,
    /// Multiplies the entity's while this field has a change to send.
    pub priority: f64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Audience {
    Everyone,
    Owner,
    /// All but the owner.
    Others,
    /// Everyone, when the entity comes into their view, and no changes after.
    Once,
    Nobody,
    /// The owner, and the team in the entity's `team` field, or else the owner's team.
    OwnTeam,
    Team(Text),
}

#[derive(Debug)]
pub struct Reckoning {
    /// The field that holds the velocity along each of [`AXES`], in units a second.
    pub velocity: [Option<Text>; 3],
    pub tolerance: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnerLeaves {
    Remove,
    /// It stays, with no owner.
    Keep,
    /// To the member who has been in the room longest.
    Pass,
}

impl Rules {
    pub(super) fn parse(declared: &Value) -> Result<Self, String> {
        let kinds = entries(declared, "entities")?
            .into_iter()
            .map(|(kind, rules)| Ok((kind.clone(), KindRules::parse(rules, &format!("entities.{kind}"))?)));
        Ok(Self { kinds: kinds.collect::<Result<_, String>>()? })
    }

    pub fn of(&self, kind: &str) -> &KindRules {
        self.kinds.get(kind).unwrap_or(&UNDECLARED_KIND)
    }
}

impl KindRules {
    pub fn field(&self, name: &str) -> &FieldRules {
        self.fields.get(name).unwrap_or(&UNDECLARED_FIELD)
    }

    fn parse(declared: &Value, path: &str) -> Result<Self, String> {
        known_keys(declared, path, KIND_KEYS)?;
        let mut fields = BTreeMap::new();
        for (name, field) in entries(declared.get("fields"), &format!("{path}.fields"))? {
            let path = format!("{path}.fields.{name}");
            if PROPERTIES.contains(&name.as_str()) {
                return Err(format!("{path} cannot have rules: `{name}` is not a field"));
            }
            fields.insert(name.clone(), FieldRules::parse(field, &path)?);
        }
        if let Some(precision) = number(declared, path, "precision", PRECISIONS)? {
            for axis in AXES {
                fields.entry(axis.into()).or_insert(FieldRules::DEFAULT).precision.get_or_insert(precision);
            }
        }
        let rules = Self {
            audience: Audience::parse(declared, path)?,
            always_relevant: flag(declared, path, "always_relevant")?.unwrap_or(false),
            gives_sight: flag(declared, path, "gives_sight")?.unwrap_or(true),
            priority: number(declared, path, "priority", PRIORITIES)?.unwrap_or(1.0),
            reckoning: Reckoning::parse(declared, path)?,
            max_speed: number(declared, path, "max_speed", DISTANCES)?,
            owner_leaves: OwnerLeaves::parse(declared, path)?,
            fields,
        };
        rules.check(path).map(|()| rules)
    }

    /// Refuses rules that could not do what they seem to.
    fn check(&self, path: &str) -> Result<(), String> {
        if self.audience == Audience::Once {
            return Err(format!("{path}.audience cannot be \"once\", which is for single fields"));
        }
        if self.max_speed.is_some() && AXES.iter().all(|axis| self.field(axis).writable.is_none()) {
            return Err(format!(
                "{path}.max_speed limits the owner's writes, but `x` and `y` are not writable"
            ));
        }
        let Some(reckoning) = &self.reckoning else { return Ok(()) };
        let pairs =
            AXES.iter().zip(&reckoning.velocity).filter_map(|(axis, name)| Some((axis, name.as_ref()?)));
        for (axis, name) in pairs {
            let audience = &self.field(axis).audience;
            if *audience != self.field(name).audience || *audience == Audience::Once {
                return Err(format!(
                    "{path}: dead reckoning needs `{axis}` and `{name}` to have the same audience, and not \"once\""
                ));
            }
        }
        Ok(())
    }
}

impl FieldRules {
    const DEFAULT: Self =
        Self { audience: Audience::Everyone, precision: None, writable: None, priority: 1.0 };

    fn parse(declared: &Value, path: &str) -> Result<Self, String> {
        if declared.as_str().is_some() {
            return Self::parse(&Value::map([("audience", declared.clone())]), path);
        }
        known_keys(declared, path, FIELD_KEYS)?;
        let shape_path = format!("{path}.writable");
        let writable = match declared.get("writable") {
            Value::Null | Value::Bool(false) => None,
            Value::Bool(true) => Some(Rule::parse(&"any?".into(), &shape_path)?),
            shape => Some(Rule::parse(shape, &shape_path)?),
        };
        Ok(Self {
            audience: Audience::parse(declared, path)?,
            precision: number(declared, path, "precision", PRECISIONS)?,
            writable,
            priority: number(declared, path, "priority", PRIORITIES)?.unwrap_or(1.0),
        })
    }
}

impl Audience {
    fn parse(holder: &Value, path: &str) -> Result<Self, String> {
        let declared = holder.get("audience");
        if let Value::Map(_) = declared {
            known_keys(declared, &format!("{path}.audience"), &["team"])?;
            let team = declared.get("team").as_str();
            return team.map(|team| Self::Team(team.into())).ok_or_else(|| {
                format!(
                    "{path}.audience.team must be the name of a team, not {}",
                    declared.get("team").noun()
                )
            });
        }
        let choices = [
            ("everyone", Self::Everyone),
            ("owner", Self::Owner),
            ("others", Self::Others),
            ("once", Self::Once),
            ("nobody", Self::Nobody),
            ("team", Self::OwnTeam),
        ];
        choice(holder, path, "audience", &choices)
    }
}

impl OwnerLeaves {
    fn parse(holder: &Value, path: &str) -> Result<Self, String> {
        let choices = [("remove", Self::Remove), ("keep", Self::Keep), ("pass", Self::Pass)];
        choice(holder, path, "owner_leaves", &choices)
    }
}

impl Reckoning {
    fn parse(holder: &Value, path: &str) -> Result<Option<Self>, String> {
        let declared = holder.get("velocity");
        let tolerance = match (declared, number(holder, path, "tolerance", DISTANCES)?) {
            (Value::Null, None) => return Ok(None),
            (Value::Map(map), Some(tolerance)) if !map.is_empty() => tolerance,
            _ => {
                return Err(format!(
                    "{path}: dead reckoning needs both a `tolerance` and a `velocity`, \
                     which is a map that names the field for each of x, y and perhaps z"
                ));
            }
        };
        known_keys(declared, &format!("{path}.velocity"), &AXES)?;
        let is_free = |name: &str| !AXES.contains(&name) && !PROPERTIES.contains(&name);
        let mut velocity = [None, None, None];
        for (field, axis) in velocity.iter_mut().zip(AXES) {
            *field = match declared.get(axis) {
                Value::Null => None,
                Value::Text(name) if is_free(name) => Some(name.clone()),
                _ => return Err(format!("{path}.velocity.{axis} must name a field, such as \"v{axis}\"")),
            };
        }
        Ok(Some(Self { velocity, tolerance }))
    }
}

/// The first choice is the default.
fn choice<T: Clone>(holder: &Value, path: &str, key: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let declared = holder.get(key);
    let chosen = choices.iter().find(|(name, _)| declared.is_null() || declared.as_str() == Some(name));
    chosen.map(|(_, value)| value.clone()).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        let given = declared.as_str().map_or_else(|| declared.noun().into(), quoted);
        let hint = did_you_mean(declared.as_str().unwrap_or_default(), names.iter().copied());
        format!("{path}.{key} must be one of {}, not {given}{hint}", names.join(", "))
    })
}

fn number(holder: &Value, path: &str, key: &str, (min, max): (f64, f64)) -> Result<Option<f64>, String> {
    let declared = holder.get(key);
    match declared.as_f64().filter(|number| (min..=max).contains(number)) {
        None if !declared.is_null() => Err(format!("{path}.{key} must be a number from {min} to {max}")),
        number => Ok(number),
    }
}
