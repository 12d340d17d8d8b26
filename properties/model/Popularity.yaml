schema: training:MethodSettings
class: popularity:Popularity
information: log
