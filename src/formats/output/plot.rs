//! A list as a scatter plot, and a list of lists as a heat map. Many points are binned, so the file stays small.

use super::sheet::{Level, List, Sheet};
use crate::error::Error;
use crate::expr::Number;
use crate::formats::chart::{FONT, drawing_error};
use crate::ops::Value;
use dashu_base::{EstimatedLog2, Signed};
use plotters::prelude::*;
use std::fmt::Write as _;
use std::io::{Result, Write};
use std::ops::Range;

/// Up to so many points are drawn one by one.
const MAX_DOTS: usize = 1000;
/// Bins across and up.
const SCATTER_BINS: [usize; 2] = [280, 128];
const MAP_BINS: usize = 128;
/// Of a repeating list, so many periods are shown.
const PERIODS_SHOWN: usize = 4;
const INK: RGBColor = RGBColor(0x1f, 0x4e, 0x9c);
const DENSITIES: [&str; 4] = ["#b4c8ea", "#7a9bd4", "#3f6bb5", "#0f2f66"];
const HEIGHTS: [&str; 9] =
    ["#111111", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725", "#fff7b0"];

struct Picture {
    title: String,
    labels: [String; 2],
    spans: [Range<f64>; 2],
    dots: Vec<(f64, f64)>,
    /// Rows of bins from the bottom, each an index into the palette.
    bins: Vec<Vec<Option<usize>>>,
    palette: &'static [&'static str],
    /// The first period.
    band: Option<Range<f64>>,
}

fn position(key: Number) -> f64 {
    key.into_fraction().to_f64().value()
}

/// With `log`, a number's signed count of decimal digits.
fn height(value: &Value, log: bool) -> Option<f64> {
    let digits = |log2: f32, negative: bool| {
        f64::from(log2.max(0.0)) * std::f64::consts::LOG10_2 * if negative { -1.0 } else { 1.0 }
    };
    Some(match (value, log) {
        (Value::Natural(word) | Value::Residue(_, word), false) => *word as f64,
        (Value::Natural(word) | Value::Residue(_, word), true) => digits(word.log2_est(), false),
        (Value::Exact(integer), false) => integer.to_f64().value(),
        (Value::Exact(integer), true) => digits(integer.log2_est(), integer.is_negative()),
        (Value::Fraction(fraction), false) => fraction.to_f64().value(),
        (Value::Fraction(fraction), true) => digits(fraction.log2_est(), fraction.is_negative()),
        (Value::Text(winner), _) => ["second", "first"].iter().position(|name| name == winner)? as f64,
        _ => return None,
    })
}

/// From the least to the greatest, with half a step of room at each end.
fn span(positions: impl Iterator<Item = f64>) -> Range<f64> {
    let (least, most, is_whole) = positions.fold((f64::MAX, f64::MIN, true), |(least, most, is_whole), x| {
        (least.min(x), most.max(x), is_whole && x.fract() == 0.0)
    });
    let room = if is_whole || least == most { 0.5f64.max(most.abs() * 1e-12) } else { (most - least) / 50.0 };
    least - room..most + room
}

/// How many bins a span gets, and the bin of a position in it.
fn binning(span: &Range<f64>, most: usize) -> (usize, impl Fn(f64) -> usize + use<>) {
    let (start, width) = (span.start, span.end - span.start);
    let count = if width.fract() == 0.0 { most.min(width as usize) } else { most };
    (count, move |x: f64| (((x - start) / width * count as f64) as usize).min(count - 1))
}

pub fn write(out: &mut impl Write, sheet: &Sheet, name: &str) -> Result<()> {
    let grid = sheet.grid()?;
    let is_huge = |value: &Value| {
        matches!(value, Value::Exact(_) | Value::Fraction(_))
            && height(value, true).is_some_and(|digits| digits.abs() > 9.0)
    };
    let log = grid.scalars(false).any(|scalar| is_huge(&scalar));
    let has_points = grid.scalars(false).any(|scalar| height(&scalar, log).is_some());
    let keys_fit = |level: &Level| level.lists.iter().flat_map(List::keys).all(|key| key.bits() < 1000);
    let picture = match &grid.levels[..] {
        levels if !has_points || !levels.iter().all(keys_fit) => None,
        [level] => Some(scatter(level, name, log)),
        [rows, cols] => Some(heat_map(rows, cols, name, log)),
        _ => None,
    };
    let picture = picture.ok_or_else(|| Error::invalid("a plot needs numbers in a list, or in a list of lists"))?;
    out.write_all(picture.draw()?.as_bytes())
}

fn scatter(level: &Level, name: &str, log: bool) -> Picture {
    let list = &level.lists[0];
    let (mut title, mut shown, mut band) = (format!("{name}: {} values", list.len()), list.len(), None);
    if let (Some((start, _)), Some((needed, period))) = (list.series.period, list.repetition()) {
        title += &format!(", period {period} from {} {start} on (shaded)", level.name);
        shown = shown.min((needed + (PERIODS_SHOWN - 1) * period).max(needed + needed / 2));
        let end = (list.series.first as usize + needed) as f64 - 0.5;
        band = Some(end - period as f64..end);
    }
    let points = || {
        list.keys()
            .zip(list.value.items())
            .take(shown)
            .filter_map(|(key, item)| Some((position(key), height(&item, log)?)))
    };
    let spans = [span(points().map(|(x, _)| x)), span(points().map(|(_, y)| y))];
    let labels = [level.name.into(), if log { "decimal digits of the value" } else { "value" }.into()];
    let mut picture = Picture { title, labels, spans, dots: Vec::new(), bins: Vec::new(), palette: &DENSITIES, band };
    if shown <= MAX_DOTS {
        picture.dots = points().collect();
        return picture;
    }
    let [(cols, col_of), (rows, row_of)] = [0, 1].map(|axis| binning(&picture.spans[axis], SCATTER_BINS[axis]));
    let mut counts = vec![vec![0u32; cols]; rows];
    points().for_each(|(x, y)| counts[row_of(y)][col_of(x)] += 1);
    let most = f64::from(counts.iter().flatten().copied().max().unwrap_or(1));
    let shade = |&count: &u32| (count > 0).then(|| (f64::from(count + 1).ln() / (most + 1.0).ln() * 3.99) as usize);
    picture.bins = counts.iter().map(|row| row.iter().map(shade).collect()).collect();
    picture
}

/// A bin shows the least value in it, so that the zeros of a game stand out.
fn heat_map(rows: &Level, cols: &Level, name: &str, log: bool) -> Picture {
    let points = || {
        rows.lists[0].keys().map(position).zip(&cols.lists).flat_map(move |(y, row)| {
            row.keys()
                .zip(row.value.items())
                .filter_map(move |(key, item)| Some([position(key), y, height(&item, log)?]))
        })
    };
    let spans = [0, 1].map(|axis| span(points().map(|point| point[axis])));
    let (least, most) = points().fold((f64::MAX, f64::MIN), |(least, most), [.., z]| (least.min(z), most.max(z)));
    let [(width, col_of), (depth, row_of)] = [0, 1].map(|axis| binning(&spans[axis], MAP_BINS));
    let mut bins = vec![vec![None; width]; depth];
    for [x, y, z] in points() {
        let (bin, shade) = (&mut bins[row_of(y)][col_of(x)], ((z - least) / (most - least) * 8.0).ceil() as usize);
        *bin = Some(bin.map_or(shade, |other: usize| other.min(shade)).min(HEIGHTS.len() - 1));
    }
    let title =
        format!("{name}: {}from {least:.0} (black) to {most:.0} (light)", if log { "decimal digits " } else { "" });
    Picture {
        title,
        labels: [cols.name.into(), rows.name.into()],
        spans,
        dots: Vec::new(),
        bins,
        palette: &HEIGHTS,
        band: None,
    }
}

impl Picture {
    fn draw(&self) -> crate::error::Result<String> {
        let (mut svg, [xs, ys]) = (String::new(), self.spans.clone());
        let size = if self.palette == HEIGHTS { (720, 700) } else { (930, 480) };
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        root.fill(&WHITE).map_err(drawing_error)?;
        let mut builder = ChartBuilder::on(&root);
        builder
            .caption(&self.title, (FONT, 18))
            .margin(10)
            .margin_right(30)
            .x_label_area_size(45)
            .y_label_area_size(75);
        let mut chart = builder.build_cartesian_2d(xs, ys.clone()).map_err(drawing_error)?;
        let plain =
            |x: &f64| if x.abs() < 1e10 { format!("{}", (x * 1e6).round() / 1e6 + 0.0) } else { format!("{x:.1e}") };
        let ticks = |span: &Range<f64>| {
            if (span.end - span.start).fract() == 0.0 { 10.min((span.end - span.start) as usize + 1) } else { 10 }
        };
        let mut mesh = chart.configure_mesh();
        mesh.disable_mesh()
            .x_labels(ticks(&self.spans[0]))
            .y_labels(ticks(&ys))
            .x_label_formatter(&plain)
            .y_label_formatter(&plain);
        mesh.x_desc(&self.labels[0]).y_desc(&self.labels[1]).label_style((FONT, 14)).draw().map_err(drawing_error)?;
        let shading = RGBColor(0xff, 0xb0, 0x30);
        let corners = self.band.iter().map(|band| [(band.start, ys.start), (band.end, ys.end)]);
        let bands = corners.flat_map(|corners| {
            [shading.mix(0.25).filled(), shading.into()].map(|style| Rectangle::new(corners, style))
        });
        chart.draw_series(bands).map_err(drawing_error)?;
        chart.draw_series(self.dots.iter().map(|&dot| Circle::new(dot, 3, INK.filled()))).map_err(drawing_error)?;
        let area = chart.plotting_area().get_pixel_range();
        root.present().map_err(drawing_error)?;
        drop((chart, root));
        svg.insert_str(svg.rfind("</svg>").expect("the drawing is complete"), &self.paths(area));
        Ok(svg)
    }

    /// The bins as a path for each colour, in which a run of like bins is one stroke.
    fn paths(&self, (xs, ys): (Range<i32>, Range<i32>)) -> String {
        let Some(cols) = self.bins.first().map(Vec::len) else { return String::new() };
        let (across, up) = (xs.len() as f64 / cols as f64, ys.len() as f64 / self.bins.len() as f64);
        let bottom = f64::from(ys.end) - up / 2.0;
        let mut svg = format!(
            "<g transform=\"matrix({across:.4} 0 0 {:.4} {} {bottom:.2})\" shape-rendering=\"crispEdges\">\n",
            -up, xs.start
        );
        for (shade, color) in self.palette.iter().enumerate() {
            let mut path = String::new();
            for (row, bins) in self.bins.iter().enumerate() {
                let (mut col, mut pen) = (0, None);
                for run in bins.chunk_by(|a, b| a == b) {
                    if run[0] == Some(shade) {
                        let _ = match pen.replace(col + run.len()) {
                            Some(pen) => write!(path, "m{} 0h{}", col - pen, run.len()),
                            None => write!(path, "M{col} {row}h{}", run.len()),
                        };
                    }
                    col += run.len();
                }
            }
            svg.extend((!path.is_empty()).then(|| format!("<path stroke=\"{color}\" d=\"{path}\"/>\n")));
        }
        svg + "</g>\n"
    }
}
