//! The page of `apexray compare`, in a real browser.

use std::process::Command;

use serde_json::{Value, json};

use super::{BALLS, Studio};

const HOSTILE: &str = "<img src=x onerror=document.title='pwned'>";

/// Works the controls as a user would, and leaves what it saw in the document.
const PROBE: &str = r##"<script>addEventListener("load", () => {
  const set = (control, value) => {
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  };
  // What shows a third and two thirds of the way across, and which of its images that is.
  const shown = () => [1 / 3, 2 / 3].map(share => {
    const { left, top, width, height } = wipe.getBoundingClientRect();
    return document.elementsFromPoint(left + share * width, top + height / 2).find(it => it.alt).alt;
  });
  const seen = { first: shown() };
  set(slider, 80);
  seen.wiped = shown();
  set(slider, 50);
  const choices = { statistic: "avoidable-false-positives", rays: "shadow", left: "picture", right: "exact" };
  for (const [name, value] of Object.entries(choices)) set(controls.elements[name], value);
  seen.chosen = shown();
  seen.broken = [...document.images].filter(it => it.naturalWidth != 96 || !it.src.startsWith("data:")).length;
  seen.mesh = document.querySelector("#meshes tbody th").textContent;
  seen.title = document.title;
  seen.plots = [...document.querySelectorAll("svg")].map(it => it.querySelectorAll("circle").length);
  seen.builders = document.querySelectorAll("#builders tbody tr").length;
  seen.overflows = document.documentElement.scrollWidth > innerWidth;
  document.body.textContent = "SEEN" + encodeURIComponent(JSON.stringify(seen)) + "SEEN";
})</script>"##;

fn chromium(studio: &Studio, page: &str, task: &str) -> String {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let output = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", studio.path("profile").display()))
        .args(["--window-size=1100,1400", task])
        .arg(studio.path(page))
        .output()
        .expect("chromium must be on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs chromium"]
fn the_page_stands_alone_and_its_wipe_works() {
    let studio = Studio::new(&BALLS.replace("balls", HOSTILE));
    studio.run("compare scene.toml -o out --size 96x64 --spp 2 --runs 3 --sweep builders --resolutions 1,4,8");
    let page = studio.text("out/index.html");
    std::fs::remove_dir_all(studio.path("out")).unwrap();
    std::fs::write(studio.path("alone.html"), &page).unwrap();
    std::fs::write(studio.path("probed.html"), page + PROBE).unwrap();

    let document = chromium(&studio, "probed.html", "--dump-dom");
    let seen = percent_encoding::percent_decode_str(document.split("SEEN").nth(1).unwrap());
    let seen: Value =
        serde_json::from_str(&seen.decode_utf8().unwrap()).expect("the probe ran to its end");
    let visits = |bounds: &str| format!("Node visits per ray with {bounds} bounds");
    let expected = json!({
        "first": [visits("naive"), visits("apex")],
        "wiped": [visits("naive"), visits("naive")],
        "chosen": ["The rendered picture", "Avoidable false positives per shadow ray with exact bounds"],
        "broken": 0,
        "mesh": format!("sphere ({HOSTILE})"),
        "title": "scene.toml: instance bounds",
        "plots": [9, 3],
        "builders": 4,
        "overflows": false,
    });
    assert_eq!(seen, expected);

    chromium(&studio, "alone.html", &format!("--screenshot={}", studio.path("shot.png").display()));
    let is_hot = |pixel: &&image::Rgb<u8>| pixel[0] > 100 && pixel[0] / 2 > pixel[1];
    assert!(studio.image("shot.png").pixels().filter(is_hot).count() > 20_000, "no heat map shows");
}
