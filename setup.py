"""Maps the top-level ``properties/`` folder into the package; the metadata is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["recbole_lcdr*"]), "recbole_lcdr.properties"],
    package_dir={"recbole_lcdr.properties": "properties"},
    package_data={
        "recbole_lcdr.properties": ["*.yaml", "*/*.yaml"],
        "recbole_lcdr": ["py.typed", "__init__.pyi", "reports/*.jinja"],
    },
    include_package_data=False,
)
