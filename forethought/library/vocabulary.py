"""The English and Chinese words that the library knows. Any other word matches only itself.

In each list, commas part the phrases. Words share a sense only if a request may have either and
still ask for the same: "cancel" is not "delete", and "renewed" is not "renew".
"""


def _listed(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split(",")]


ASKING = _listed(
    "can you, could you, would you, will you, can we, could we, would you mind, can i get, "
    "can i have, could i get, could i have, would you be able to, are you able to, "
    "can you do that, can you do this, can you do it, could you do that, do you know, "
    "能不能, 可不可以, 能否, 可否, 可以帮我, 可以帮忙, 能帮我, 能帮忙, 你能, 你可以, "
    "好吗, 行吗, 可以吗"
)
"""They make a request look like a question."""

FILLERS = _listed(
    "please, pls, plz, kindly, hi, hello, hey, thanks, thank you, thanks a lot, many thanks, "
    "cheers, ok, okay, just, now, right now, right away, at the moment, asap, currently, current, "
    "for me, for us, go ahead and, help me, help me to, i need, i need to, i need you to, i want, "
    "i want to, i want you to, i would like, i would like to, i would like you to, we need to, "
    "we want to, let us, make sure to, be sure to, the, a, an, our, "
    "请, 请你, 请您, 麻烦, 麻烦你, 麻烦您, 劳驾, 帮我, 帮忙, 帮我们, 替我, 为我, 给我, 我想, 我要, "
    "我想要, 我需要, 你好, 您好, 谢谢, 多谢, 一下, 现在, 目前, 当前, 马上, 立即, 立刻, "
    "吧, 呢, "
    "啊, 呀"
)
AUXILIARIES = _listed("is, are, am, has, have, do, does, there, 是, 有")
"""Inside a sentence they say nothing. An English one that begins a sentence asks yes or no."""

LOOKING = _listed(
    "what, which, how is, how are, show, show me, tell me, give me, get, get me, find, find me, "
    "find out, fetch, look up, lookup, look for, search, search for, check, list, display, "
    "retrieve, pull up, let me know, let me see, i want to know, i need to know, "
    "i would like to know, calculate, compute, work out, 查, 看, 找, 算"
)
"""They ask to be told something, where they begin a clause."""
LOOKING_ANYWHERE = _listed(
    "查询, 查看, 查找, 查查, 查一下, 查下, 查一查, 看看, 看一下, 看下, 搜索, 搜一下, "
    "找一下, 找出, 列出, "
    "显示, 告诉我, 请问, 我想知道, 计算, 算一下, 怎么样, 是多少, 等于多少, 是什么, 有哪些, 是哪些"
)

MARKERS = {
    "from": "from, out of, 从, 来自",
    "to": "to, into, onto, over to, 到, 至, 往, 飞往, 向",
    "for": "for, on behalf of, 帮, 替",
    "for or to": "给, 为",
    "of": "of, belonging to",
    "in": "in, inside, 在",
    "on": "on",
    "at": "at",
    "with": "with, 跟",
    "by": "by",
    "about": "about, regarding, concerning, 关于, 有关",
    "than": "than, 比",
    "before": "before, prior to, earlier than",
    "after": "after, later than",
    "since": "since",
    "until": "until, till",
    "as": "as",
    "object": "把, 将",
}
"""They give the next word its role."""

STRUCTURE = {
    "not": "not, no, never, cannot, 不, 不要, 别, 勿, 不用, 不必, 无需, 没, 没有, 未",
    "except": "except, except for, excluding, apart from, other than, 除了, 除外",
    "if": "if, provided that, as long as, only if, 如果, 若, 假如, 要是",
    "unless": "unless, 除非",
    "else": "otherwise, else, or else, 否则, 不然",
    "or": "or, 或, 或者, 还是",
    "but": "but, however, 但, 但是, 不过",
    "and": "and, then, and then, also, as well as, 和, 与, 及, 以及, 并, 并且, 然后, 再, 就, 则",
    "all": "all, all of, 所有, 全部, 全都, 都",
    "every": "every, each, any, each of, any of",
    "one": "一个, 一份, 一封, 一条, 一张, 一本, 一间",
    "whatever": "whatever, anything, everything",
    "them": "it, them, they, he, she, him, her, his, its, their, 他, 她, 它, 他们, 她们, 它们",
    "my": "my, 我的",
    "me": "me, i, 我",
    "whether": "whether, 是否, 是不是, 有没有, 吗",
}
OTHER_STRUCTURE = _listed(
    "only, without, none, nothing, nobody, neither, nor, everyone, everybody, anyone, anybody, "
    "someone, somebody, something, both, some, other, others, another, same, again, too, instead, "
    "this, these, those, that, here, you, your, we, us, who, whose, whom, when, whenever, where, "
    "why, how, while, once, twice, because, so, via, per, plus, between, during, within, near, "
    "using, was, were, did, should, would, could, maybe, later, soon, tonight, yet, already, "
    "mine, yours, ours, hers, theirs, myself, yourself, ourselves, himself, herself, itself, "
    "themselves, whichever, whoever, either, latter, former, "
    "自己, 本人, 咱们, 对方, 刚才, 刚刚, 上面, 上述, 上次, 前面, 全体, "
    "只, 仅, 只有, 大家, 每个, 每天, 每周, 每月, 任何, 其他, 其它, 别人, 这个, 那个, "
    "这些, 那些, 这里, 那里, "
    "同样, 我们, 你们, 顺便, 同时, 另外, 还有, 之前, 之后, 以前, 以后, 以外, 之外, 已经, "
    "为什么, 怎么, "
    "如何, 什么, 哪里, 哪个, 谁, 稍后, 今晚, 明晚, 上午, 下午, 晚上, 周末, 附近"
)
"""Like `STRUCTURE` they are no part of a name, but each matches only itself."""
ALSO_NAMES = _listed("per, an, do, he, so, you")
"""With a capital, and beside another such word, these are a person's name."""

ACTIONS = [
    _listed(group)
    for group in (
        "delete, remove, erase, get rid of, 删除, 删掉, 删去, 删, 移除",
        "cancel, call off, 取消",
        "create, make, add, set up, 创建, 新建, 添加, 新增, 建立",
        "book, reserve, schedule, arrange, 预订, 预定, 预约, 安排, 订",
        "change, update, set, modify, 修改, 更改, 更新, 设置, 改",
        "send, send out, 发送, 发",
        "forward, 转发",
        "reply, respond, 回复, 答复",
        "notify, inform, 通知, 告知",
        "remind, 提醒",
        "give, 交给",
        "assign, reassign, 分配, 指派",
        "move, 移动, 移",
        "transfer, wire, 转账, 转, 汇款",
        "postpone, delay, push back, defer, 推迟, 延后",
        "renew, extend, 续借, 续期, 续",
        "refund, reimburse, 退款, 退钱",
        "pay, 支付, 付款",
        "buy, purchase, 购买, 买",
        "close, 关闭, 关掉",
        "raise, increase, 提高, 上调, 调高",
        "lower, reduce, decrease, 降低, 下调, 调低",
        "restart, reboot, 重启",
        "start, begin, launch, 启动, 开始",
        "stop, halt, 停止",
        "enable, activate, turn on, switch on, 启用, 开启",
        "disable, deactivate, turn off, switch off, 停用, 禁用",
        "approve, 批准",
        "reject, decline, 拒绝",
        "copy, duplicate, 复制",
        "save, store, 保存",
        "rename, 重命名, 改名",
        "archive, 归档",
        "convert, 换算, 转换",
        "translate, 翻译",
        "summarize, summarise, sum up, 总结, 概括",
        "get a, get an, get me a, get me an, give me a, give me an",
        "check in, 签到",
        "check out",
        "sign in, log in, 登录",
        "clock in",
        "opt in",
    )
]
GIVING = ("send", "forward", "give", "assign", "transfer", "pay")
"""In "send Ann the file", Ann is the one sent to."""

QUALIFIERS = [
    _listed(group)
    for group in (
        "late, overdue, past due, 逾期, 过期, 超期",
        "last, latest, most recent, newest, 最新, 最近, 最后",
        "first, earliest, 最早, 第一",
        "next, 下一",
        "future, upcoming, 未来",
        "unpaid, outstanding, 未付, 未付款, 未支付",
        "open, unresolved, 未解决, 未关闭",
        "finished, completed, done, 已完成",
        "largest, biggest, 最大",
        "cheapest, least expensive, 最便宜",
        "more, greater, 多于, 大于, 超过",
        "less, fewer, 少于, 小于",
        "urgent, 紧急",
        "unread, 未读",
        *_listed(
            "old, older, oldest, new, recent, previous, past, second, third, early, closed, paid, "
            "pending, active, inactive, expired, failed, cancelled, canceled, high, low, highest, "
            "lowest, smallest, most, least, top, half, over, under, above, below, few, several, "
            "remaining, 已读, 已付, 已关闭, 已取消, 待处理, 部分, 一半, 最小, 最高, 最低, 最贵, "
            "重复, 多余, 无效"
        ),
    )
]
"""They narrow what is meant, so a value does not swallow them."""

OTHERS = [
    _listed(group)
    for group in (
        "email, e mail, mail, 邮件, 电子邮件",
        "meeting, appointment, 会议",
        "customer, client, 客户, 顾客",
        "price, cost, 价格, 价钱, 多少钱, 售价",
        "chart, plot, graph, 图表",
        "folder, directory, 文件夹, 目录",
        "photo, picture, image, 照片, 图片",
        "task, todo, to do, 任务",
        "employee, staff member, 员工",
        "called, named, titled, entitled, 名为, 叫做",
        "total, sum, 总额, 总计, 合计",
        "average, mean, 平均",
        "how many, number of, count, 多少, 几",
        "times, multiplied by, *, ×, 乘以, 乘",
        "percent, per cent, %",
        "minute, min, 分钟",
        "hour, hr, 小时",
        "stock, inventory, 库存",
        "图书, 书籍, 书",
        "气温, 温度",
        "元, 块, 块钱",
        "订单",
        "发票",
    )
]
