//! Charts that stretch to any width. Their labels are text beside the drawing, so that they keep their size.

use maud::{Markup, html};

const WIDTH: f64 = 300.0;
const HEIGHT: f64 = 100.0;

pub(super) struct Chart<'a> {
    pub title: &'a str,
    pub tone: &'a str,
    /// A label and a value for each span of time.
    pub points: Vec<(String, Option<f64>)>,
    pub unit: &'a str,
}

impl Chart<'_> {
    pub(super) fn bars(&self) -> Markup {
        let top = (self.points.iter().filter_map(|point| point.1).fold(2.0, f64::max) / 2.0).ceil() * 2.0;
        let step = self.step();
        let bars = html! {
            @for (at, value) in self.values() {
                @let height = HEIGHT * value / top;
                rect x=(round(step * (at as f64 + 0.15))) y=(round(HEIGHT - height)) width=(round(step * 0.7)) height=(round(height)) { (self.tip(at, value)) }
            }
        };
        self.framed(0.0, top, bars)
    }

    /// From `bottom` to 100.
    pub(super) fn line(&self, bottom: f64) -> Markup {
        let place = |at: usize, value: f64| {
            (round(self.step() * (at as f64 + 0.5)), round(HEIGHT * (100.0 - value) / (100.0 - bottom)))
        };
        let places: Vec<(f64, f64)> = self.values().map(|(at, value)| place(at, value)).collect();
        let path = places.iter().map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ");
        let line = html! {
            @if let Some((first, last)) = places.first().zip(places.last()) {
                polygon points=(format!("{},{HEIGHT} {path} {},{HEIGHT}", first.0, last.0)) {}
                polyline points=(path) {}
            }
            @for ((at, value), (x, y)) in self.values().zip(&places) { line.dot x1=(x) y1=(y) x2=(x) y2=(y) { (self.tip(at, value)) } }
        };
        self.framed(bottom, 100.0, line)
    }

    fn step(&self) -> f64 {
        WIDTH / self.points.len().max(1) as f64
    }

    fn values(&self) -> impl Iterator<Item = (usize, f64)> {
        self.points.iter().enumerate().filter_map(|(at, point)| Some((at, point.1?)))
    }

    fn tip(&self, at: usize, value: f64) -> Markup {
        html! { title { (format!("{}: {value:.0}{}", self.points[at].0, self.unit)) } }
    }

    fn framed(&self, bottom: f64, top: f64, drawing: Markup) -> Markup {
        let figures = self.values().map(|(_, value)| format!("{value:.0}")).collect::<Vec<_>>().join(", ");
        html! {
            figure class={ "chart " (self.tone) } {
                .scale aria-hidden="true" { @for value in [top, (top + bottom) / 2.0, bottom] { span { (format!("{value:.0}{}", self.unit)) } } }
                svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) preserveAspectRatio="none" role="img" aria-label={ (self.title) ": " (figures) } {
                    @for y in [0.0, HEIGHT / 2.0, HEIGHT] { line.grid x1="0" y1=(y) x2=(WIDTH) y2=(y) {} }
                    (drawing)
                }
                figcaption { @for point in self.points.first().into_iter().chain(self.points.last()) { span { (point.0) } } }
            }
        }
    }
}

fn round(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// `share` is from 0 to 1.
pub(super) fn meter(share: f64, tone: &str) -> Markup {
    html! { progress class=(tone) max="1" value=(format!("{share:.3}")) aria-hidden="true" {} }
}
