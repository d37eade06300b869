//! Generates the JSON Schema that is shipped for editors, and checks that it is current.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use strum::VariantNames;

use super::SceneFile;
use super::values::{Array, At, Color, List, Named, NonNegative};

macro_rules! inline_schemas {
    ($([$($generics:tt)*] $type:ty => |$generator:pat_param| $schema:expr;)*) => {$(
        impl<$($generics)*> JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }
            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }
            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    )*};
}

inline_schemas! {
    [T: JsonSchema] At<T> => |generator| generator.subschema_for::<T>();
    [T: VariantNames] Named<T> => |_| json_schema!({ "type": "string", "enum": T::VARIANTS });
    [T: JsonSchema] List<T> => |generator| json_schema!({
        "anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()]
    });
    [T: JsonSchema, const N: usize, const SPREADS: bool] Array<T, N, SPREADS> => |generator| {
        let item = generator.subschema_for::<T>();
        let array = json_schema!({ "type": "array", "items": item, "minItems": N, "maxItems": N });
        if SPREADS { json_schema!({ "anyOf": [item, array] }) } else { array }
    };
    [] Color => |generator| json_schema!({ "anyOf": [
        generator.subschema_for::<Array<NonNegative, 3, true>>(),
        { "type": "string", "pattern": "^#[0-9a-fA-F]{6}$" },
    ] });
}

fn schema() -> serde_json::Value {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<SceneFile>().into()
}

#[test]
fn shipped_schema_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/scene.schema.json");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(path, format!("{:#}\n", schema())).unwrap();
    }
    let shipped: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(shipped == schema(), "run `UPDATE_SCHEMA=1 cargo test --lib schema`");
}

#[test]
fn reference_page_names_every_key() {
    let (schema, page) = (schema(), include_str!("../../../../docs/scene-format.md"));
    let tables = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    let keys: Vec<_> =
        tables.filter_map(|t| t["properties"].as_object()).flat_map(|p| p.keys()).collect();
    assert!(keys.len() > 80);
    for key in keys {
        assert!(page.contains(&format!("`{key}`")), "docs/scene-format.md lacks `{key}`");
    }
}
