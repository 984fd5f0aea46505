"""What Camtrap DP 1.0.2 lays down."""

import polars as pl

from burstcal.tabular.csv_output import TIME_LAYOUT

ADDRESS = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
# Table Schema matches columns by position, so all are written, in this order.
COLUMNS = {
    "deployments": """deploymentID locationID locationName latitude longitude coordinateUncertainty
        deploymentStart deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight
        cameraDepth cameraTilt cameraHeading detectionDistance timestampIssues baitUse featureType
        habitat deploymentGroups deploymentTags deploymentComments""",
    "media": """mediaID deploymentID captureMethod timestamp filePath filePublic fileName
        fileMediatype exifData favorite mediaComments""",
    "observations": """observationID deploymentID mediaID eventID eventStart eventEnd
        observationLevel observationType cameraSetupType scientificName count lifeStage sex behavior
        individualID individualPositionRadius individualPositionAngle individualSpeed bboxX bboxY
        bboxWidth bboxHeight classificationMethod classifiedBy classificationTimestamp
        classificationProbability observationTags observationComments""",
}
FEATURE_TYPES = """roadPaved roadDirt trailHiking trailGame roadUnderpass roadOverpass roadBridge
    culvert burrow nestSite carcass waterSource fruitingTree"""
# Each number of a deployment: its least and greatest value, and whether it is whole.
NUMBERS = {
    "coordinateUncertainty": (1, 1e9, True),
    "cameraDelay": (0, 1e9, True),
    "cameraHeight": (0, 1e9, False),
    "cameraDepth": (0, 1e9, False),
    "cameraTilt": (-90, 90, True),
    "cameraHeading": (0, 360, True),
    "detectionDistance": (0, 1e9, False),
}


def stamp(time: str, offset: str = "offset") -> pl.Expr:
    minutes = pl.col(offset).dt.total_minutes()
    parts = (
        part.cast(pl.String).str.zfill(2) for part in (minutes.abs() // 60, minutes.abs() % 60)
    )
    sign = pl.when(minutes < 0).then(pl.lit("-")).otherwise(pl.lit("+"))
    return pl.format("{}{}{}:{}", pl.col(time).dt.strftime(TIME_LAYOUT), sign, *parts)
