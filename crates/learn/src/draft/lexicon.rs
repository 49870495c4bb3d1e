//! What words name. Lists are words with spaces between them.

use twiceshy_core::rule::{Ecosystem, Language};
use twiceshy_core::text::listed;

pub(crate) const PROGRAMS: &str = "npm npx pnpm pnpx yarn bun bunx deno node nodemon ts-node tsx tsc nvm pip pipx pipenv poetry uv uvx pdm conda mamba virtualenv easy_install python pytest tox mypy pyright ruff black flake8 pylint isort autopep8 cargo rustc rustup rustfmt gofmt gofumpt golangci-lint gradle gradlew mvn mvnw java javac dotnet ruby gem bundle rake rails rspec php composer perl git gh glab hg svn jj docker docker-compose podman kubectl helm kustomize terraform tofu pulumi ansible vagrant aws gcloud gsutil az vercel netlify wrangler heroku flyctl fly firebase supabase grep egrep rg ripgrep ag ack fd sed awk jq yq curl wget httpie ssh scp rsync sudo su rm rmdir mv cp ls eza exa bat chmod chown ln dd mkfs pkill killall xargs apt apt-get yum dnf brew pacman snap systemctl cmake ninja bazel gcc clang vim vi nano emacs tmux psql mysql sqlite3 redis-cli mongosh prisma alembic jest vitest mocha eslint prettier biome webpack vite turbo lerna nx playwright cypress mise asdf pyenv bash zsh sh netstat ifconfig lsof crontab tar unzip trash cd xcodebuild swift flutter pre-commit nohup ng";

/// Programs only where the sentence treats them as one: "use make", but not "make sure".
pub(crate) const WORDLIKE_PROGRAMS: &str = "make go find cat kill touch less head tail watch top echo sleep just task sort cut tee tree which source export env printenv timeout reboot shutdown diff patch";

pub(crate) const SUBCOMMANDS: &str = "install i ci add remove uninstall update upgrade run exec test build publish start dev lint audit fix init link push pull fetch commit merge rebase reset restore checkout switch stash drop pop clear clean branch tag revert cherry-pick filter-branch rm mv config worktree submodule compose up down prune system volume image apply delete destroy deploy rollout scale get mod tidy fmt clippy check pr issue repo release create close comment review db migrate generate sync freeze s3 nextest pip venv list status log diff show clone restart stop login version force format plan";

/// Programs that do one job, of which a project uses one.
pub(crate) const RIVALS: &[&str] = &[
    "npm pnpm yarn bun",
    "pip uv poetry pipenv pdm",
    "grep rg",
    "find fd",
    "jest vitest mocha",
    "docker podman",
    "mvn gradle",
    "terraform tofu",
];

/// What a flag belongs to when it is named alone.
pub(crate) const FLAG_OWNERS: &[(&str, &str)] = &[
    ("--no-verify", "git commit|git push|git merge"),
    ("--amend --no-gpg-sign --allow-empty", "git commit"),
    ("--force --force-with-lease", "git push"),
    ("--hard", "git reset"),
    ("--legacy-peer-deps", "npm"),
    ("--break-system-packages", "pip"),
    ("--privileged", "docker run"),
    ("-auto-approve --auto-approve", "terraform"),
];

const LIBRARIES: &[(&str, Ecosystem)] = &[
    (
        "moment moment-timezone dayjs date-fns luxon lodash lodash-es underscore ramda axios got ky request node-fetch superagent jquery express fastify koa hono redux zustand mobx jotai recoil zod yup joi valibot chalk picocolors uuid nanoid styled-components emotion tailwindcss bootstrap enzyme chai sinon jest vitest mocha winston pino typeorm sequelize mongoose knex drizzle-orm react preact vue svelte bluebird classnames clsx formik swr dotenv commander yargs rxjs immer puppeteer left-pad core-js",
        Ecosystem::Npm,
    ),
    (
        "requests httpx aiohttp urllib urllib3 pandas polars numpy scipy flask fastapi django pydantic attrs sqlalchemy unittest nose mock pytz zoneinfo arrow pendulum click typer argparse optparse matplotlib seaborn plotly tensorflow torch pytorch keras pickle simplejson ujson orjson pyyaml pillow psycopg2 psycopg loguru structlog six pathlib beautifulsoup4 selenium celery",
        Ecosystem::Python,
    ),
    (
        "anyhow thiserror eyre failure snafu serde tokio async-std reqwest ureq chrono jiff lazy_static once_cell structopt clap openssl rustls tracing env_logger diesel sqlx actix-web axum rocket itertools rayon",
        Ecosystem::Cargo,
    ),
    ("logrus zap zerolog slog testify gorm gin cobra viper pkg/errors gorilla/mux", Ecosystem::Go),
];

pub(crate) fn library(name: &str) -> Option<Ecosystem> {
    LIBRARIES.iter().find(|row| listed(row.0, name)).map(|row| row.1).or_else(|| {
        let host = name.split_once('/')?.0;
        if name.starts_with('@') {
            Some(Ecosystem::Npm)
        } else {
            (host.ends_with(".com") || host.ends_with(".org") || host.ends_with(".in")).then_some(Ecosystem::Go)
        }
    })
}

const WEB: &[Language] = &[Language::TypeScript, Language::JavaScript];

/// Names that tell a piece of code's language, by the part before the first dot.
const CODE_OWNERS: &[(&str, &[Language])] = &[
    (
        "console document window process JSON React Promise Object Array Date localStorage sessionStorage jest vi it describe test page cy fs alert setTimeout setInterval require parseInt fetch forEach innerHTML then useEffect",
        WEB,
    ),
    (
        "os.path os.system os.environ time.sleep sys subprocess datetime pickle yaml logging asyncio pdb pytest np pd breakpoint exec isinstance",
        &[Language::Python],
    ),
    ("fmt ioutil context errors", &[Language::Go]),
    ("System printStackTrace", &[Language::Java]),
    ("Console DateTime", &[Language::CSharp]),
    ("unwrap expect transmute", &[Language::Rust]),
    ("strcpy strcat sprintf gets malloc printf scanf", &[Language::C, Language::Cpp]),
    ("binding puts", &[Language::Ruby]),
];

pub(crate) fn languages_of_code(name: &str) -> Option<&'static [Language]> {
    let owner = name.trim_start_matches('.').split(['.', '(']).next()?;
    let by_form = (name.contains('!') || name.starts_with("std::"))
        .then_some(&[Language::Rust, Language::Cpp][..1 + usize::from(!name.contains('!'))]);
    by_form.or(CODE_OWNERS.iter().find(|row| listed(row.0, owner) || listed(row.0, name)).map(|row| row.1))
}

/// A method of the same name, such as `model.eval()`, is something else.
pub(crate) const FREE_FUNCTIONS: &str = "eval exec print alert exit panic require fetch open input compile breakpoint gets printf sprintf strcpy strcat malloc puts";
pub(crate) const METHODS: &str = "unwrap expect clone forEach then printStackTrace substr iterrows";

pub(crate) const AGENT_TOOLS: &str = "WebFetch WebSearch NotebookEdit TodoWrite AskUserQuestion";

pub(crate) const FOLDERS: &str =
    "src lib dist build vendor node_modules migrations generated packages docs public target third_party __snapshots__";
pub(crate) const TEST_PATHS: &str = "tests/ test/ __tests__/ *.test.* *.spec.* *_test.* test_*";

const FILE_EXTENSIONS: &str = "ts tsx js jsx mjs cjs json jsonc py pyi rs go java c h cpp cs rb md mdx txt yml yaml toml lock lockb sum mod sql sh css scss html xml ini cfg conf env proto snap pem key csv gradle tf vue svelte ipynb prisma graphql svg png db";

pub(crate) fn is_path(word: &str) -> bool {
    let has_extension = word.rsplit_once('.').is_some_and(|(_, extension)| listed(FILE_EXTENSIONS, extension));
    let is_pair_of_words = listed("and/or he/she his/her i/o ci/cd ui/ux", &word.to_lowercase());
    !word.contains([' ', '(', ':'])
        && !word.starts_with('-')
        && !is_pair_of_words
        && (word.contains(['/', '*']) && word.len() > 1
            || has_extension
            || word.len() > 2 && word.starts_with('.') && !word.starts_with("..")
            || listed("Dockerfile Makefile Gemfile Procfile Jenkinsfile LICENSE CODEOWNERS", word))
}

/// Words that say what a tool is for anyway, so that they do not narrow a ban on it.
pub(crate) const PURPOSES: &str = "anything everything all any the our your of and or in things stuff package packages dependency dependencies deps management managing manage manager search searching searches find finding code codebase text file files scripts running run commands logging log logs debugging debug output dates date time times handling formatting parsing http requests calls testing tests types typing errors error variables declarations containers project projects environments python node js new";

/// Ordinary words, which name no program or package even in "use this, not that".
const COMMON_WORDS: &str = "a an the this that these those it them one both either other another any some all each every more less most none such same me my you your we our us they their he she what which who how why when where here there now then too very so much many few good bad new old big small long short first last next real fake simple plain raw bare full empty true false yes no null up down left right top bottom on off in out at by for to of with from as if or and not be is are was do does go get set let put make take give keep see say ask try use run stop start end work break fix add guess lie assume panic worry wait hurry repeat forget bother skip quit think talk explain apologize tab space class function method type interface enum struct trait const var loop recursion inheritance composition callback promise async await sync thread process global local state hook prop component module package library framework string number integer float boolean array list map set dict object tuple vector hash queue stack tree graph table column row index key value name id path file folder directory line word text code comment doc test mock stub spy snapshot fixture assert error exception result option warning info debug trace log message commit branch main master tag merge rebase squash patch minor major version release prod production dev staging server client database cache memory disk network api rest json yaml toml xml html css sql csv markdown regex english chinese british american french german spanish japanese camelcase snake_case kebab-case pascalcase uppercase lowercase utc metric px rem em grid flex flexbox red green blue black white gray grey dark light bold italic slang jargon prose bullet emoji icon image color colour font style magic force data default public private static inline external internal single double relative absolute http https post delete semicolon quote typescript javascript rust golang swift kotlin poll push pull feature flag config model sense caution care logic time case";

pub(crate) fn is_common_word(word: &str) -> bool {
    let word = word.to_lowercase();
    let stems = [Some(word.as_str()), word.strip_suffix('s'), word.strip_suffix("es")];
    let endings = [
        "ing", "tion", "tions", "sion", "ment", "ments", "ness", "ity", "ies", "ly", "ed", "ous", "ive", "ives",
        "ance", "ence", "able", "ables", "ors", "ers", "als", "ful", "ism",
    ];
    word.len() < 2
        || !word.is_ascii()
        || !word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@')
        || word.contains('\'')
        || stems.into_iter().flatten().any(|stem| listed(COMMON_WORDS, stem))
        || word.len() > 5 && endings.iter().any(|ending| word.ends_with(ending))
}
