//! `apexray render --overlay`

use std::collections::HashMap;

use exr::prelude::read_first_flat_layer_from_file;

use super::{BALLS, Studio, number};

const RENDER: &str = "render scene.toml --spp 2";

fn channels(studio: &Studio, name: &str) -> HashMap<String, Vec<f32>> {
    let channels =
        read_first_flat_layer_from_file(studio.path(name)).unwrap().layer_data.channel_data;
    channels
        .list
        .iter()
        .map(|it| (it.name.to_string(), it.sample_data.values_as_f32().collect()))
        .collect()
}

#[test]
fn the_exr_the_report_and_the_colours_agree() {
    let studio = Studio::new(BALLS);
    studio.run(&format!(
        "{RENDER} --size 64x48 -o a.png -o a.exr --report r.json --overlay triangle-tests \
         --overlay-rays camera --overlay-max 20 --overlay-palette viridis --no-legend"
    ));
    let (exr, report) = (channels(&studio, "a.exr"), studio.json("r.json"));
    for (kind, totals) in report["statistics"]["by_kind"].as_object().unwrap() {
        for (key, total) in totals.as_object().unwrap() {
            let sum: f64 = exr[&format!("{kind}.{key}")].iter().copied().map(f64::from).sum();
            assert_eq!(sum, number(total), "{kind}.{key}");
        }
        assert_eq!(totals["rays"], report["rays"][kind]);
    }
    for (pixel, tests) in studio.image("a.png").pixels().zip(&exr["camera.triangle_tests"]) {
        let truth = colorous::VIRIDIS.eval_continuous(f64::from(tests / 2.0 / 20.0)).into_array();
        assert!(pixel.0.iter().zip(truth).all(|(value, truth)| value.abs_diff(truth) <= 2));
    }

    studio.run(&format!("{RENDER} --size 64x48 -o plain.exr --as-authored"));
    assert_eq!(channels(&studio, "plain.exr")["R"], exr["R"], "counting changed the picture");
}

#[test]
fn opacity_blends_the_map_with_the_picture() {
    let studio = Studio::new(BALLS);
    let image = |flags: &str| {
        studio.run(&format!("{RENDER} --size 64x48 -o a.png --as-authored {flags}"));
        studio.image("a.png").into_raw()
    };
    let heat = |flags: &str| image(&format!("--overlay node-visits --no-legend {flags}"));
    let (picture, alone, half) =
        (image(""), heat(""), heat("--overlay-opacity 0.5 --bit-depth 16"));
    assert_eq!(heat("--overlay-opacity 0"), picture);
    for ((&picture, &alone), &half) in picture.iter().zip(&alone).zip(&half) {
        assert!(picture.midpoint(alone).abs_diff(half) <= 2);
    }
}

#[test]
fn labels_keep_the_size_and_leave_most_of_the_picture() {
    let studio = Studio::new(BALLS);
    for (width, height) in [(1, 1), (7, 300), (300, 7), (160, 120), (200, 400), (640, 480)] {
        let image = |flags: &str| {
            studio.run(&format!(
                "{RENDER} -o a.png --max-bounces 0 --size {width}x{height} --overlay {flags}"
            ));
            studio.image("a.png")
        };
        assert_eq!(image("boxes").dimensions(), (width, height));
        let (labelled, bare) = (image("node-visits"), image("node-visits --no-legend"));
        assert_eq!(labelled.dimensions(), (width, height));
        let covered = labelled.pixels().zip(bare.pixels()).filter(|(a, b)| a != b).count() as u32;
        assert!(covered <= width * height * 2 / 5 && (covered > 0) == (width.min(height) >= 120));
    }
}

#[test]
fn boxes_are_drawn_where_they_project() {
    // At 50 pixels to the metre, the ball's own box is 50 wide, and turned by 45° it needs 70.7.
    let studio = Studio::new(
        r#"version = 1
        [[camera]]
        position = [0, 0, 5]
        projection = "orthographic"
        height = 2.02
        [[object]]
        shape = "sphere"
        rotate = [0, 0, 45]"#,
    );
    let columns = |flags: &str, row: u32, is_ink: fn([i32; 3]) -> bool| -> Vec<u32> {
        studio.run(&format!(
            "{RENDER} --size 101x101 --env none -o a.png --overlay boxes --no-legend {flags}"
        ));
        let image = studio.image("a.png");
        (0..image.width()).filter(|&x| is_ink(image[(x, row)].0.map(i32::from))).collect()
    };
    let orange = |[red, _, blue]: [i32; 3]| red - blue > 100;
    assert_eq!(columns("", 30, orange), [15, 85]);
    assert_eq!(columns("", 30, |[red, _, blue]| blue - red > 100), [25, 75]);
    assert_eq!(columns("--crop 10,20,60,60", 10, orange), [5]);
}

#[test]
fn boxes_around_the_camera_are_drawn_through_any_lens() {
    let studio = Studio::new(BALLS);
    for lens in ["--fov 170", "--projection equirectangular"] {
        studio.run(&format!("{RENDER} --size 96x48 -o a.png --overlay boxes --overlay-boxes 500 --eye 0,0,0.1 --look-at 1,0,0 {lens}"));
        assert!(
            studio.image("a.png").pixels().any(|pixel| pixel.0 == [0x4c, 0xc9, 0xff]),
            "{lens}"
        );
    }
}

#[test]
fn an_overlay_that_would_be_lost_is_refused() {
    let studio = Studio::new(BALLS);
    assert!(studio.fail(&format!("{RENDER} -o a.exr --overlay boxes"), 1).contains("PNG"));
    assert!(
        studio.fail(&format!("{RENDER} -o a.png --overlay-rays shadow"), 2).contains("--overlay")
    );
    assert!(studio.fail(&format!("{RENDER} -o a.png --overlay heat"), 2).contains("node-visits"));
}
