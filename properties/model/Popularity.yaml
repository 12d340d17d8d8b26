schema: training:MethodSettings
class: popularity:Popularity
