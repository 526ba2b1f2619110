"""Large cities, by Chinese name, that are asked for in English.

The geocoder has one Chinese spelling of a place, or none: it may be simplified or traditional,
and a village in China may have the other.
"""

_CITIES = {
    "Beijing, CN": "北京",
    "Shanghai, CN": "上海",
    "Tianjin, CN": "天津",
    "Chongqing, CN": "重庆 重慶",
    "Xiamen, CN": "厦门 廈門",
    "Hong Kong, HK": "香港",
    "Macao, MO": "澳门 澳門",
    "Taipei, TW": "台北 臺北",
    "New Taipei, TW": "新北",
    "Taichung, TW": "台中 臺中",
    "Tainan, TW": "台南 臺南",
    "Kaohsiung, TW": "高雄",
    "Tokyo, JP": "东京 東京 东京都 東京都",
    "Osaka, JP": "大阪",
    "Kyoto, JP": "京都",
    "Nagoya, JP": "名古屋",
    "Sapporo, JP": "札幌",
    "Fukuoka, JP": "福冈 福岡",
    "Seoul, KR": "首尔 首爾",
    "Busan, KR": "釜山",
    "Singapore, SG": "新加坡",
    "Bangkok, TH": "曼谷",
    "Chiang Mai, TH": "清迈 清邁",
    "Kuala Lumpur, MY": "吉隆坡",
    "Hanoi, VN": "河内 河內",
    "Manila, PH": "马尼拉 馬尼拉",
    "Jakarta, ID": "雅加达 雅加達",
    "New Delhi, IN": "新德里",
    "Mumbai, IN": "孟买 孟買",
    "Dubai, AE": "迪拜 杜拜",
    "Istanbul, TR": "伊斯坦布尔 伊斯坦堡",
    "Cairo, EG": "开罗 開羅",
    "Moscow, RU": "莫斯科",
    "London, GB": "伦敦 倫敦",
    "Paris, FR": "巴黎",
    "Berlin, DE": "柏林",
    "Munich, DE": "慕尼黑",
    "Rome, IT": "罗马 羅馬",
    "Milan, IT": "米兰 米蘭",
    "Madrid, ES": "马德里 馬德里",
    "Barcelona, ES": "巴塞罗那 巴塞隆納",
    "Vienna, AT": "维也纳 維也納",
    "Zurich, CH": "苏黎世 蘇黎世",
    "New York, US": "纽约 紐約",
    "Washington, US": "华盛顿 華盛頓",
    "Boston, US": "波士顿 波士頓",
    "Chicago, US": "芝加哥",
    "Seattle, US": "西雅图 西雅圖",
    "San Francisco, US": "旧金山 舊金山 三藩",
    "Los Angeles, US": "洛杉矶 洛杉磯",
    "Toronto, CA": "多伦多 多倫多",
    "Vancouver, CA": "温哥华 溫哥華",
    "Sydney, AU": "悉尼 雪梨",
    "Melbourne, AU": "墨尔本 墨爾本",
    "Auckland, NZ": "奥克兰 奧克蘭",
}

KNOWN_CITIES = {
    name: (english[:-4], english[-2:])
    for english, names in _CITIES.items()
    for name in names.split()
}
"""Each one's English name and country code."""
