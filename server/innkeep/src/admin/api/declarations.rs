//! What a script's `describe()` declares, with every default filled in.

use std::collections::BTreeMap;

use innkeep_core::extension::{AXES, Audience, Extension, FieldRules, KindRules, OwnerLeaves, Rule, Shape};
use innkeep_core::value::Text;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub(super) struct RealTimeRules {
    /// Whether the script has `on_input`.
    takes_input: bool,
    /// The keys of an input. Null if they are not declared, and so anything passes.
    #[schema(required)]
    input: Option<BTreeMap<String, ValueRule>>,
    /// The kinds of entity that have rules, by name.
    entities: Vec<EntityRules>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct EntityRules {
    kind: String,
    #[serde(flatten)]
    audience: RuleAudience,
    always_relevant: bool,
    gives_sight: bool,
    priority: f64,
    /// The field that holds the velocity along each axis. Empty without dead reckoning.
    velocity: BTreeMap<&'static str, String>,
    #[schema(required)]
    tolerance: Option<f64>,
    #[schema(required)]
    max_speed: Option<f64>,
    owner_leaves: OwnerLeavesRule,
    /// By name. The kind's `precision` is under `x`, `y` and `z`.
    fields: Vec<EntityFieldRules>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct EntityFieldRules {
    name: String,
    #[serde(flatten)]
    audience: RuleAudience,
    #[schema(required)]
    precision: Option<f64>,
    /// What the owner may write. Null if nothing.
    #[schema(required)]
    writable: Option<ValueRule>,
    priority: f64,
}

#[derive(Serialize, ToSchema)]
pub(super) struct RuleAudience {
    audience: AudienceName,
    /// With the audience `team`: its name, or null for the entity's own.
    #[schema(required)]
    team: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum AudienceName {
    Everyone,
    Owner,
    Others,
    Once,
    Nobody,
    Team,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum OwnerLeavesRule {
    Remove,
    Keep,
    Pass,
}

/// The long form of a rule in `describe()`.
#[derive(Serialize, ToSchema)]
pub(super) struct ValueRule {
    /// `integer`, `number`, `text`, `boolean`, `bytes`, `list`, `map` or `any`.
    #[serde(rename = "type")]
    kind: &'static str,
    optional: bool,
    /// Bounds a number, or the length of anything else.
    min: Option<f64>,
    max: Option<f64>,
    /// The only values allowed.
    one_of: Option<Vec<serde_json::Value>>,
    /// For each item of a list, or each value of a map.
    #[schema(no_recursion)]
    items: Option<Box<ValueRule>>,
    #[schema(no_recursion)]
    keys: Option<BTreeMap<String, ValueRule>>,
}

impl From<&Rule> for ValueRule {
    fn from(rule: &Rule) -> Self {
        let choices = || rule.one_of.iter().map(|choice| serde_json::json!(choice)).collect();
        Self {
            kind: rule.kind.name(),
            optional: rule.optional,
            min: rule.min,
            max: rule.max,
            one_of: (!rule.one_of.is_empty()).then(choices),
            items: rule.items.as_deref().map(|items| Box::new(items.into())),
            keys: rule.keys.as_ref().map(rules),
        }
    }
}

pub(super) fn rules(Shape(rules): &Shape) -> BTreeMap<String, ValueRule> {
    rules.iter().map(|(key, rule)| (key.to_string(), rule.into())).collect()
}

impl From<&Extension> for RealTimeRules {
    fn from(extension: &Extension) -> Self {
        let declared = &extension.declarations;
        Self {
            takes_input: extension.defines("on_input"),
            input: declared.input.as_ref().map(rules),
            entities: declared.entities.kinds.iter().map(Into::into).collect(),
        }
    }
}

impl From<(&Text, &KindRules)> for EntityRules {
    fn from((kind, rules): (&Text, &KindRules)) -> Self {
        let velocity = rules.reckoning.iter().flat_map(|reckoning| AXES.into_iter().zip(&reckoning.velocity));
        Self {
            kind: kind.to_string(),
            audience: (&rules.audience).into(),
            always_relevant: rules.always_relevant,
            gives_sight: rules.gives_sight,
            priority: rules.priority,
            velocity: velocity
                .filter_map(|(axis, field)| Some((axis, field.as_ref()?.to_string())))
                .collect(),
            tolerance: rules.reckoning.as_ref().map(|reckoning| reckoning.tolerance),
            max_speed: rules.max_speed,
            owner_leaves: match rules.owner_leaves {
                OwnerLeaves::Remove => OwnerLeavesRule::Remove,
                OwnerLeaves::Keep => OwnerLeavesRule::Keep,
                OwnerLeaves::Pass => OwnerLeavesRule::Pass,
            },
            fields: rules.fields.iter().map(Into::into).collect(),
        }
    }
}

impl From<(&Text, &FieldRules)> for EntityFieldRules {
    fn from((name, rules): (&Text, &FieldRules)) -> Self {
        Self {
            name: name.to_string(),
            audience: (&rules.audience).into(),
            precision: rules.precision,
            writable: rules.writable.as_ref().map(Into::into),
            priority: rules.priority,
        }
    }
}

impl From<&Audience> for RuleAudience {
    fn from(audience: &Audience) -> Self {
        let (audience, team) = match audience {
            Audience::Everyone => (AudienceName::Everyone, None),
            Audience::Owner => (AudienceName::Owner, None),
            Audience::Others => (AudienceName::Others, None),
            Audience::Once => (AudienceName::Once, None),
            Audience::Nobody => (AudienceName::Nobody, None),
            Audience::OwnTeam => (AudienceName::Team, None),
            Audience::Team(team) => (AudienceName::Team, Some(team.to_string())),
        };
        Self { audience, team }
    }
}
