//! What the script says on a page with a `data-live` part. It has no words of its own.

use maud::{Markup, html};

use super::messages::text;
use super::view::View;

pub(super) fn notices(view: &View) -> Markup {
    html! {
        #connection role="status" {}
        template #connection-lost {
            p.problem { (text!(view, "live-lost")) }
        }
        template #connection-failing {
            p.problem { (text!(view, "live-failing")) }
        }
        template #connection-back {
            p.flash { (text!(view, "live-back")) }
        }
        template #unseen {
            .caution.unseen data-unseen role="alert" {
                (text!(view, "live-unseen"))
                button type="button" { (text!(view, "live-seen")) }
            }
        }
    }
}
