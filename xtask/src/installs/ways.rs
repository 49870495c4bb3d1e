//! The ways to install a package, as a user would type them. `FILE` stands for the package.

#[derive(Clone, Copy)]
pub(super) enum Format {
    Npm,
    Wheel,
}

pub(super) struct Way {
    pub name: &'static str,
    pub format: Format,
    /// Comes before every line.
    pub shell: &'static str,
    /// Comes once, before the first install.
    pub prepare: &'static str,
    /// Installs, and upgrades too. `twiceshy update` has to name it.
    pub install: &'static str,
    pub twiceshy: &'static str,
    /// Takes the package away without a word to twiceshy. The hooks have to outlive that.
    pub sweep: Option<&'static str>,
}

const NPM: Way = Way {
    name: "npm",
    format: Format::Npm,
    shell: "export npm_config_prefix=~/.local",
    prepare: "",
    install: "npm install --global FILE",
    twiceshy: "twiceshy",
    sweep: None,
};

const IN_PROJECT: Way = Way { prepare: "echo {} >package.json", sweep: Some("rm -r node_modules"), ..NPM };
const WHEEL: Way = Way { format: Format::Wheel, shell: "", ..NPM };
const IN_ENVIRONMENT: Way = Way { shell: "PATH=$PWD/.venv/bin:$PATH", sweep: Some("rm -r .venv"), ..WHEEL };

pub(super) const WAYS: [Way; 12] = [
    NPM,
    // As with nvm, the folder is named after Node's version. As with fnm, each shell has its own link to it.
    Way {
        name: "node-manager",
        shell: "export npm_config_prefix=~/node/v22.1.0; ln -s ~/node/v22.1.0 ~/shell-$$; PATH=~/shell-$$/bin:$PATH",
        prepare: "mkdir -p ~/node/v22.1.0",
        sweep: Some("rm -r ~/node"),
        ..NPM
    },
    Way { name: "npm-project", install: "npm install FILE", twiceshy: "npx twiceshy", ..IN_PROJECT },
    Way {
        name: "npx",
        install: "npx --package FILE twiceshy init",
        twiceshy: "npx --package FILE twiceshy",
        sweep: Some("rm -r ~/.npm"),
        ..NPM
    },
    Way {
        name: "pnpm",
        shell: "export PNPM_HOME=~/pnpm; PATH=~/pnpm:$PATH",
        install: "pnpm add --global FILE",
        sweep: Some("rm -r ~/pnpm"),
        ..NPM
    },
    Way { name: "pnpm-project", install: "pnpm add FILE", twiceshy: "pnpm exec twiceshy", ..IN_PROJECT },
    Way {
        name: "pnpm-dlx",
        install: "pnpm --package FILE dlx twiceshy init",
        twiceshy: "pnpm --package FILE dlx twiceshy",
        sweep: Some("rm -r ~/.cache"),
        ..NPM
    },
    Way { name: "pip", prepare: "python3 -m venv .venv", install: "pip install FILE", ..IN_ENVIRONMENT },
    Way { name: "uv-pip", prepare: "uv venv", install: "uv pip install FILE", ..IN_ENVIRONMENT },
    Way { name: "pipx", install: "pipx install --force FILE", ..WHEEL },
    Way { name: "uv-tool", install: "uv tool install FILE", ..WHEEL },
    Way {
        name: "uvx",
        install: "uvx --from FILE twiceshy init",
        twiceshy: "uvx --from FILE twiceshy",
        sweep: Some("uv cache clean"),
        ..WHEEL
    },
];
