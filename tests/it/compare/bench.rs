//! `apexray bench`. These check what is run and reported, never how fast.

use std::collections::HashSet;

use super::{BALLS, Studio, number};

#[test]
fn every_phase_reports_its_work_and_rate() {
    let studio = Studio::new(BALLS);
    let printed =
        studio.run("bench scene.toml --size 32x24 --spp 2 --seconds 0.005 --report r.json");
    studio
        .run("render scene.toml -o a.png --size 32x24 --spp 2 --builder sbvh --report render.json");
    let rays = |kind: &str| number(&studio.json("render.json")["rays"][kind]);
    let scene = studio.scene();
    let meshes = || scene.meshes.iter().map(|it| &it.mesh);
    let triangles = meshes().map(|mesh| mesh.triangles().len() as f64).sum();
    let expected = [
        ("load", triangles),
        ("median", triangles),
        ("sah", triangles),
        ("lbvh", triangles),
        ("sbvh", triangles),
        ("apex-maps", meshes().map(|mesh| mesh.used_positions().len() as f64).sum()),
        ("bounds", 121.0),
        ("tlas", 121.0),
        ("camera", 32.0 * 24.0 * 2.0),
        ("diffuse", rays("bounce")),
        ("shadow", rays("shadow")),
        ("shading", rays("camera") + rays("bounce")),
        ("frame", 32.0 * 24.0 * 2.0),
    ];
    let report = studio.json("r.json");
    for (name, items) in expected {
        let phase = &report["scenes"][0]["phases"][name];
        assert_eq!(number(&phase["items"]), items, "{name}");
        let product =
            number(&phase["per_second"]["range"][1]) * number(&phase["seconds"]["range"][0]);
        assert!((product / items - 1.0).abs() < 1e-9 && printed.contains(name), "{name}");
    }
}

#[test]
fn it_needs_no_scene_and_survives_an_empty_one() {
    let studio = Studio::new("version = 1");
    studio.run("bench --phase bounds --builder lbvh --seconds 0.001 --report r.json");
    assert_eq!(studio.json("r.json")["scenes"][1]["scene"], "builtin:pile");
    assert!(!studio.run("bench scene.toml --size 8x8 --seconds 0.001").contains("NaN"));
}

#[test]
fn a_profile_has_phases_and_tiles_on_named_threads() {
    let studio = Studio::new(BALLS);
    studio.run(
        "bench scene.toml --phase frame --size 64x64 --seconds 0.001 --threads 2 --profile p.json",
    );
    let trace = studio.json("p.json");
    let events = trace.as_array().unwrap();
    let named = |name: &'static str| events.iter().filter(move |event| event["name"] == name);
    for phase in ["BLASes", "apex maps", "TLAS", "run", "render", "tile"] {
        let count = |edge: &str| named(phase).filter(|event| event["ph"] == edge).count();
        assert!(count("B") > 0 && count("B") == count("E"), "{phase}");
    }
    let is_worker =
        |event: &&serde_json::Value| event["args"]["name"].to_string().contains("worker");
    let workers: HashSet<_> = named("thread_name").filter(is_worker).map(|it| &it["tid"]).collect();
    assert!(named("tile").all(|tile| workers.contains(&tile["tid"])));
}

#[test]
fn the_error_against_a_reference_has_its_closed_form() {
    let studio = Studio::new("version = 1\n[environment]\ncolor = 0.5");
    studio.run("render scene.toml -o truth.exr --size 16x8 --spp 1");
    studio.run("bench scene.toml --reference truth.exr --env-strength 1.5 --spp 3 --seconds 100 --report r.json");
    let report = studio.json("r.json");
    let points = report["curve"].as_array().unwrap();
    assert_eq!(points.iter().map(|it| number(&it["spp"])).collect::<Vec<_>>(), [1.0, 2.0, 3.0]);
    assert!((number(&points[2]["rmse"]) - 0.25).abs() < 1e-6);
    assert!((number(&points[2]["relative_mse"]) - 0.0625 / 0.26).abs() < 1e-6);
}

#[test]
fn the_curve_falls_and_is_written() {
    let studio = Studio::new(BALLS);
    studio.run("render scene.toml -o truth.exr -o truth.png --size 32x24 --spp 512");
    studio.run(
        "bench scene.toml --reference truth.exr --spp 64 --seconds 100 --curve c.csv --curve c.svg",
    );
    let table = studio.text("c.csv");
    let error = |line: &str| line.rsplit(',').next().unwrap().parse().unwrap();
    let errors: Vec<f64> = table.lines().skip(1).map(error).collect();
    assert!(errors.len() == 7 && errors[6] < errors[0] / 16.0, "{table}");
    assert_eq!(studio.text("c.svg").matches("<circle").count(), 7);
    assert!(studio.fail("bench scene.toml --reference truth.png", 1).contains(".exr"));
    studio.fail("bench scene.toml --reference truth.exr --curve c.txt", 2);
}
